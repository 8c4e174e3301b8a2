// The form on a note's page that edits the note, or writes the note that supersedes it.

import { CONFLICT, get, post, setting } from "../api.js";
import { dropdown, fill, h } from "../dom.js";
import { actionHandler, isSaveShortcut, navigate, notePath, toast, warnings } from "../parts.js";

/** Returns the form. With `isSuccessor`, saving adds a note that supersedes this one. */
export function editorForm(note, isSuccessor) {
  return new Editor(note, isSuccessor).form;
}

class Editor {
  constructor(note, isSuccessor) {
    this.note = note;
    this.isSuccessor = isSuccessor;

    // What is typed is stored as a draft, so that a reload or a stray click does not lose it.
    this.draftKey = `draft ${note.id} ${isSuccessor}`;
    const draft = JSON.parse(sessionStorage.getItem(this.draftKey));
    // The note's values when editing began. Only the fields that differ from them are sent.
    this.baseValues = draft?.base ?? editableValues(note);
    // The server refuses the edit if the note is no longer at this revision.
    this.revision = draft?.revision ?? note.revision;

    this.fields = buildFields(note, draft?.values ?? startingValues(note, isSuccessor));
    this.validFromField = h("input", { type: "date" });
    this.conflictArea = h("div");
    this.saveButton = h("button.primary", "Save");
    this.form = this.buildForm();
  }

  buildForm() {
    const { note, isSuccessor, fields } = this;
    const handlers = {
      onsubmit: actionHandler(() => this.submit()),
      oninput: () => this.storeDraft(),
      onkeydown: (event) => {
        if (isSaveShortcut(event)) this.form.requestSubmit(this.saveButton);
      },
    };
    const smallFields = h(
      "div.fields",
      h("label", "Type", fields.type),
      h("label", "Tags", fields.tags),
      isSuccessor && h("label", "True from", this.validFromField),
      h("label.tick", fields.private, "Private"),
    );
    const cancelButton = h("button", { type: "button", onclick: () => this.closeAndShow(note.id) }, "Cancel");
    return h(
      "form.editor",
      handlers,
      h("h1", isSuccessor ? "What is true now?" : "Edit"),
      isSuccessor && h("p.quiet", `“${note.title}” stays true for its time, and searches lead to the new note.`),
      h("label", "Title", fields.title),
      h("label", "Text", fields.content),
      smallFields,
      this.conflictArea,
      h("div.row.actions", this.saveButton, cancelButton),
    );
  }

  values() {
    const fields = this.fields;
    return {
      title: fields.title.value,
      content: fields.content.value,
      type: fields.type.value,
      tags: fields.tags.value,
      private: fields.private.checked,
    };
  }

  changedValues() {
    const changed = Object.entries(this.values()).filter(([name, value]) => value !== this.baseValues[name]);
    return Object.fromEntries(changed);
  }

  storeDraft() {
    const draft = { values: this.values(), base: this.baseValues, revision: this.revision };
    sessionStorage.setItem(this.draftKey, JSON.stringify(draft));
  }

  /** Drops the draft, and opens the page of the note with this id. */
  closeAndShow(id) {
    sessionStorage.removeItem(this.draftKey);
    navigate(notePath(id));
  }

  async submit() {
    const changes = this.changedValues();
    if (this.isSuccessor) {
      await this.saveSuccessor(changes);
    } else if (Object.keys(changes).length > 0) {
      await this.saveEdit(changes);
    } else {
      this.closeAndShow(this.note.id);
    }
  }

  async saveSuccessor(changes) {
    const successor = {
      ...changes,
      content: this.fields.content.value,
      title: this.fields.title.value,
      supersedes: this.note.id,
      valid_from: this.validFromField.value,
    };
    const reply = await post("notes/add", successor, { workspace: this.note.workspace });
    this.finish(reply);
  }

  async saveEdit(changes) {
    try {
      const reply = await post("notes/update", { ...changes, id: this.note.id, if_revision: this.revision });
      this.finish(reply);
    } catch (error) {
      if (error.status !== CONFLICT) throw error;
      const { note: currentNote } = await get("notes/view", { id: this.note.id });
      // If nobody has changed the note, the conflict is about something else.
      if (currentNote.revision === this.revision) throw error;
      this.offerToOverwrite(currentNote);
    }
  }

  finish(reply) {
    const maskNotice = reply.redacted.length > 0 ? "A secret was masked." : "";
    toast(["Saved.", maskNotice, ...reply.warnings].join(" "));
    this.closeAndShow(reply.id);
  }

  /** Shows what someone else has saved in the meantime. The next save overwrites it. */
  offerToOverwrite(currentNote) {
    this.revision = currentNote.revision;
    this.saveButton.textContent = "Save mine over it";
    fill(
      this.conflictArea,
      warnings(["This note was changed while you edited it. Nothing was overwritten. It now reads:"]),
      h("pre.theirs", `${currentNote.title}\n\n${currentNote.content}`),
    );
  }
}

function editableValues(note) {
  return {
    title: note.title,
    content: note.content,
    type: note.type,
    tags: note.tags.join(", "),
    private: note.private,
  };
}

/** Returns what the form starts with. A successor has no title yet, so that it gets one from its own text. */
function startingValues(note, isSuccessor) {
  const values = editableValues(note);
  if (isSuccessor) values.title = "";
  return values;
}

function buildFields(note, values) {
  const types = new Set([note.type, ...setting.types]);
  return {
    title: h("input", { value: values.title, placeholder: "The first sentence" }),
    content: h("textarea", { value: values.content, rows: 14 }),
    type: dropdown("Type", [...types], null, values.type),
    tags: h("input", { value: values.tags }),
    private: h("input", { type: "checkbox", checked: values.private }),
  };
}
