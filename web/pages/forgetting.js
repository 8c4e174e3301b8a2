// The preview of a forget, in which a person chooses what goes.

import { post } from "../api.js";
import { h } from "../dom.js";
import { acting, facts, go, toast, warnings } from "../parts.js";

export function forgetting(id) {
  const onclick = acting(async () => {
    const dialog = preview(await post("notes/forget", { id }));
    document.body.append(dialog);
    dialog.showModal();
  });
  return h("button.danger", { onclick }, "Forget…");
}

function preview(plan) {
  const boxes = new Map();
  const choosing = (checked) => (copy) => {
    boxes.set(copy, h("input", { type: "checkbox", checked }));
    return place(copy, h("label.tick", boxes.get(copy), nameOf(copy)));
  };
  const erase = acting(async () => {
    const keep = [...boxes].filter(([, box]) => !box.checked).map(([copy]) => copy.id ?? copy.path);
    const copies = plan.copies.some((copy) => boxes.get(copy).checked);
    const done = await post("notes/forget", { id: plan.id, yes: true, copies, keep });
    dialog.close();
    toast(["Erased.", ...done.warnings].join(" "));
    go("/");
  });
  const dialog = h("dialog.card", { onclose: () => dialog.remove() },
    h("h2", plan.title ? `Erase “${plan.title}” for good?` : "Erase this for good?"),
    h("p", "It goes from the files, their history and the index. This cannot be undone."),
    warnings(plan.warnings),
    list("Other files of this note go with it:", plan.included.map(choosing(true))),
    list("These repeat it. Tick what should go too:", plan.copies.map(choosing(false))),
    list("These quote or name it, and stay:", plan.mentions.map((copy) => place(copy, h("b", nameOf(copy))))),
    list("Out of reach:", plan.remaining.map((text) => h("li", text))),
    h("div.row.actions", h("button", { onclick: () => dialog.close(), autofocus: true }, "Keep it"),
      h("button.danger", { onclick: erase }, "Erase")));
  return dialog;
}

const nameOf = (copy) => copy.title || copy.id || copy.path;
const place = (copy, name) => h("li.place", name, facts(copy.kind), copy.passage && h("blockquote", copy.passage));
const list = (heading, items) => items.length && [h("p.quiet", heading), h("ul", items)];
