// The page /note/ID, which shows a note, a message, or how to restore a note that was deleted.

import { NOT_FOUND, get, post } from "../api.js";
import { counted, fill, h } from "../dom.js";
import {
  actionHandler,
  caveats,
  conversationPath,
  facts,
  loadedWhenOpened,
  navigate,
  noteLink,
  notePath,
  paged,
  quotation,
  section,
  serverHtml,
  statusBadge,
  toast,
  warnings,
} from "../parts.js";
import { forgetButton } from "./forgetting.js";
import { editorForm } from "./note_editor.js";
import { noteHistory } from "./note_history.js";

const LINKS_PER_PAGE = 30;

// For each note that was deleted in this tab, the notes that it had superseded.
const predecessorsById = new Map();

export async function show(id) {
  let view;
  try {
    view = await get("notes/view", { id });
  } catch (error) {
    if (error.status !== NOT_FOUND) throw error;
    return missingNotePage(id, error);
  }
  document.title = `${view.note.title} · Context Memory`;
  if (view.note.kind === "message") return messagePage(view.note);
  return notePage(view);
}

/** `view` is the reply of /api/notes/view. */
function notePage(view) {
  const note = view.note;
  const article = h("article");
  return fill(
    article,
    breadcrumbs(view.ancestors),
    h("h1", note.title, statusBadge(note.status), note.private && statusBadge("private")),
    noteFacts(note),
    outdatedWarnings(note),
    propertyList(view.properties_html),
    noteBody(note, view.html),
    note.source && facts(`Source: ${note.source}`),
    note.source_ids.length > 0 && originalSources(view),
    noteActions(note, article),
    note.relations.length > 0 && section("Relations", h("dl", note.relations.map(relationEntry))),
    view.children.length > 0 && section("Below this note", linkList(view.children)),
    note.similar.length > 0 && section("Similar", linkList(note.similar)),
    loadedWhenOpened("History", () => noteHistory(note.id)),
  );
}

function breadcrumbs(ancestors) {
  if (ancestors.length === 0) return null;
  return facts(ancestors.map(noteLink));
}

function noteFacts(note) {
  return facts(
    note.type,
    note.date,
    note.valid_until && `until ${note.valid_until}`,
    note.relevance !== "medium" && note.relevance,
    note.tags.map(tagLink),
    h("code", note.id),
  );
}

function tagLink(tag) {
  return h("a.quiet", { href: `/?tag=${encodeURIComponent(tag)}` }, `#${tag}`);
}

function outdatedWarnings(note) {
  const elements = note.superseded_by.map((successor) => h("p.warning", "Superseded by ", noteLink(successor), "."));
  if (note.status === "superseded" && note.superseded_by.length === 0) {
    elements.push(h("p.warning", "The note that superseded this one is gone. ", reviveButton(note)));
  }
  if (note.needs_regrounding) {
    elements.push(h("p.warning", `This needs a new version, because ${note.needs_regrounding}.`));
  }
  return [...elements, ...caveats(note)];
}

function propertyList(htmlByName) {
  const entries = Object.entries(htmlByName).map(([name, html]) => [h("dt", name), serverHtml("dd", html)]);
  if (entries.length === 0) return null;
  return h("dl", entries);
}

function noteBody(note, html) {
  const body = serverHtml("div.prose", html);
  const firstElement = body.firstElementChild;
  const repeatsTitle = firstElement?.matches("h1") && firstElement.textContent === note.title;
  if (repeatsTitle) firstElement.remove();

  const isEnrichedEntity = note.type === "entity" && "enriched_by" in note.properties;
  if (!note.derived && !isEnrichedEntity) return body;
  const label = h("p.label", `Derived, as of ${note.as_of ?? note.date}. Not an original.`);
  return h("div.derived", label, body);
}

/** Returns the messages and notes that a derived note rests on, folded. */
function originalSources(view) {
  const count = view.messages.length + view.notes.length;
  return h(
    "details",
    h("summary", counted(count, "original source")),
    quotations(view.messages),
    linkList(view.notes),
    warnings(view.missing.map((id) => `${id} is gone.`)),
  );
}

/** Returns the row of buttons. Edit and Supersede replace the content of `article` with the editor. */
function noteActions(note, article) {
  function openEditor({ isSuccessor }) {
    fill(article, editorForm(note, isSuccessor));
    article.querySelector("textarea").focus();
  }

  const edit = () => openEditor({ isSuccessor: false });
  const supersede = () => openEditor({ isSuccessor: true });
  return h(
    "div.row.actions",
    !note.derived && h("button", { onclick: edit, "data-key": "e" }, "Edit"),
    note.superseded_by.length === 0 && h("button", { onclick: supersede }, "Supersede"),
    h("a.button", { href: `/graph?around=${note.id}` }, "In the graph"),
    h("button.apart", { onclick: actionHandler(() => deleteNote(note)) }, "Delete"),
    forgetButton(note.id),
  );
}

async function deleteNote(note) {
  await post("notes/delete", { id: note.id });
  predecessorsById.set(note.id, revivablePredecessors(note));
  navigate(notePath(note.id));
}

/** Returns the notes that may be true again once this one is deleted. There are none if it has a successor itself. */
function revivablePredecessors(note) {
  if (note.superseded_by.length > 0) return [];
  return note.relations.filter((related) => related.relation === "supersedes");
}

function relationEntry(related) {
  const remark = related.note && h("span.quiet", ` (${related.note})`);
  return [
    h("dt", related.relation.replaceAll("_", " ")),
    h("dd", noteLink(related), statusBadge(related.status), remark),
  ];
}

function linkList(notes) {
  const items = paged(notes, (note) => h("li", noteLink(note)), LINKS_PER_PAGE);
  return h("ul.plain", items);
}

function quotations(messages) {
  return messages.map((message) => quotation(message));
}

function messagePage(message) {
  const conversationLink = h("a", { href: conversationPath(message.conversation) }, "The whole conversation");
  return [
    h("h1", message.title),
    facts("An original message", conversationLink),
    quotations(message.before),
    quotation(message, { isMain: true }),
    quotations(message.after),
    h("div.row.actions", forgetButton(message.id)),
  ];
}

/** Offers to restore the note if the history has it. Otherwise it shows the error. */
async function missingNotePage(id, error) {
  const changes = await noteHistory(id).catch(() => null);
  if (!changes) return [h("h1", "Not found"), warnings([error.message])];

  const predecessors = predecessorsById.get(id) ?? [];
  const restoreButton = h("button.primary", { onclick: actionHandler(() => restoreNote(id)) }, "Restore");
  return [
    h("h1", "This note is deleted"),
    h("p", "The history still has it, with its relations."),
    predecessors.map(predecessorWarning),
    h("div.row.actions", restoreButton, forgetButton(id)),
    section("History", changes),
  ];
}

async function restoreNote(id) {
  const reply = await post("notes/restore", { id });
  toast(["Restored.", ...reply.warnings].join(" "));
  navigate(notePath(id));
}

function predecessorWarning(note) {
  return h("p.warning", "It superseded ", noteLink(note), ", which stays superseded. ", reviveButton(note));
}

/** Returns a button that makes a superseded note active again. */
function reviveButton(note) {
  const revive = actionHandler(async () => {
    await post("notes/update", { id: note.id, status: "active", valid_until: "" });
    navigate(notePath(note.id));
  });
  return h("button.link", { onclick: revive }, "It is true again");
}
