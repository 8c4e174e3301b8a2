// Editing, superseding and the history, for the page of a note.

import { get, post, setting } from "../api.js";
import { choice, fill, h } from "../dom.js";
import { acting, facts, go, notePath, toast, warnings, when } from "../parts.js";

export function editor(note, isSuccessor) {
  const shown = { title: note.title, content: note.content, type: note.type, tags: note.tags.join(", "), private: note.private };
  // A reload or a stray click must not cost what was typed.
  const draftName = `draft ${note.id} ${isSuccessor}`;
  const kept = JSON.parse(sessionStorage.getItem(draftName));
  const base = kept?.base ?? shown, start = kept?.values ?? (isSuccessor ? { ...shown, title: "" } : shown);
  let revision = kept?.revision ?? note.revision;
  const fields = {
    title: h("input", { value: start.title, placeholder: "The first sentence" }),
    content: h("textarea", { value: start.content, rows: 14 }),
    type: choice("Type", [...new Set([note.type, ...setting.types])], null, start.type),
    tags: h("input", { value: start.tags }),
    private: h("input", { type: "checkbox", checked: start.private }),
  };
  const from = h("input", { type: "date" }), conflict = h("div"), save = h("button.primary", "Save");
  const values = () => Object.fromEntries(Object.entries(fields).map(([name, each]) => [name, name === "private" ? each.checked : each.value]));
  const close = (id) => {
    sessionStorage.removeItem(draftName);
    go(notePath(id));
  };

  async function submit() {
    const changed = Object.fromEntries(Object.entries(values()).filter(([name, value]) => value !== base[name]));
    if (!isSuccessor && !Object.keys(changed).length) return close(note.id);
    const successor = { ...changed, content: fields.content.value, title: fields.title.value, supersedes: note.id, valid_from: from.value };
    try {
      const saved = await (isSuccessor
        ? post("notes/add", successor, { workspace: note.workspace })
        : post("notes/update", { ...changed, id: note.id, if_revision: revision }));
      toast(["Saved.", saved.redacted.length ? "A secret was masked." : "", ...saved.warnings].join(" "));
      close(saved.id);
    } catch (error) {
      const current = error.status === 409 && !isSuccessor && (await get("notes/view", { id: note.id })).note;
      if (!current || current.revision === revision) throw error;
      revision = current.revision;
      save.textContent = "Save mine over it";
      fill(conflict, warnings(["This note was changed while you edited it. Nothing was overwritten. It now reads:"]),
        h("pre.theirs", `${current.title}\n\n${current.content}`));
    }
  }

  const form = h("form.editor", {
    onsubmit: acting(submit),
    oninput: () => sessionStorage.setItem(draftName, JSON.stringify({ values: values(), base, revision })),
    onkeydown: (event) => { if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit(save); },
  },
  h("h1", isSuccessor ? "What is true now?" : "Edit"),
  isSuccessor && h("p.quiet", `“${note.title}” stays true for its time, and searches lead to the new note.`),
  h("label", "Title", fields.title), h("label", "Text", fields.content),
  h("div.fields", h("label", "Type", fields.type), h("label", "Tags", fields.tags), isSuccessor && h("label", "True from", from),
    h("label.tick", fields.private, "Private")),
  conflict, h("div.row.actions", save, h("button", { type: "button", onclick: () => close(note.id) }, "Cancel")));
  return form;
}

export async function history(id) {
  const { changes } = await get("history", { id, diff: true, limit: 30 });
  return changes.map((change, position) => {
    const restore = acting(async () => {
      await post("notes/restore", { id, to: change.commit });
      go(notePath(id));
    });
    const isVersion = position > 0 && change.paths.some((path) => path.endsWith(".md")) && change.commit;
    const lines = (change.diff ?? "").split("\n").filter((line) => line && !/^(---|\+\+\+) |^@@|^.updated: /.test(line));
    return h("div.change", h("p", change.summary),
      facts(when(change.at), change.author, isVersion && h("button.link", { onclick: restore }, "Restore this version")),
      lines.length && h("pre.diff", lines.slice(0, 400).map((line) => h({ "+": "ins", "-": "del" }[line[0]] ?? "span", line))));
  });
}
