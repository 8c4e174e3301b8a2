// The Forget button and its dialog, which shows what would be erased and lets a person choose what goes.

import { post } from "../api.js";
import { h } from "../dom.js";
import { actionHandler, facts, navigate, toast, warnings } from "../parts.js";

/** Returns the button for a note, a message or a conversation. */
export function forgetButton(id) {
  const openDialog = actionHandler(async () => {
    // Without `yes`, the server erases nothing, and only says what it would erase.
    const plan = await post("notes/forget", { id });
    const dialog = forgetDialog(plan);
    document.body.append(dialog);
    dialog.showModal();
  });
  return h("button.danger", { onclick: openDialog }, "Forget…");
}

function forgetDialog(plan) {
  const otherFiles = plan.included.map((copy) => choiceFor(copy, { checked: true }));
  const repetitions = plan.copies.map((copy) => choiceFor(copy, { checked: false }));
  const mentionItems = plan.mentions.map((copy) => copyItem(copy, h("b", nameOf(copy))));
  const unreachableItems = plan.remaining.map((text) => h("li", text));

  const erase = actionHandler(async () => {
    const reply = await eraseChosen(plan.id, otherFiles, repetitions);
    dialog.close();
    toast(["Erased.", ...reply.warnings].join(" "));
    navigate("/");
  });
  const keepButton = h("button", { onclick: () => dialog.close(), autofocus: true }, "Keep it");
  const eraseButton = h("button.danger", { onclick: erase }, "Erase");

  const dialog = h(
    "dialog.card",
    { onclose: () => dialog.remove() },
    h("h2", plan.title ? `Erase “${plan.title}” for good?` : "Erase this for good?"),
    h("p", "It goes from the files, their history and the index. This cannot be undone."),
    warnings(plan.warnings),
    listUnlessEmpty("Other files of this note go with it:", otherFiles.map(choiceItem)),
    listUnlessEmpty("These repeat it. Tick what should go too:", repetitions.map(choiceItem)),
    listUnlessEmpty("These quote or name it, and stay:", mentionItems),
    listUnlessEmpty("Out of reach:", unreachableItems),
    h("div.row.actions", keepButton, eraseButton),
  );
  return dialog;
}

/** Erases `id` with the choices that are ticked, and returns the server's reply. */
function eraseChosen(id, otherFiles, repetitions) {
  const unticked = [...otherFiles, ...repetitions].filter((choice) => !choice.checkbox.checked);
  const keep = unticked.map(({ copy }) => copy.id ?? copy.path);
  const erasesRepetitions = repetitions.some((choice) => choice.checkbox.checked);
  return post("notes/forget", { id, yes: true, copies: erasesRepetitions, keep });
}

/** Pairs a copy of the text with the checkbox that says whether it is erased too. */
function choiceFor(copy, { checked }) {
  return { copy, checkbox: h("input", { type: "checkbox", checked }) };
}

function choiceItem({ copy, checkbox }) {
  return copyItem(copy, h("label.tick", checkbox, nameOf(copy)));
}

function copyItem(copy, heading) {
  return h("li.place", heading, facts(copy.kind), copy.passage && h("blockquote", copy.passage));
}

function nameOf(copy) {
  return copy.title || copy.id || copy.path;
}

function listUnlessEmpty(heading, items) {
  if (items.length === 0) return null;
  return [h("p.quiet", heading), h("ul", items)];
}
