import { get, post } from "../api.js";
import { counted, fill, h } from "../dom.js";
import {
  acting, conversationPath, facts, folded, go, mark, noteLink, notePath, paged, quotation, rendered, section, toast,
  warnings,
} from "../parts.js";
import { forgetting } from "./forgetting.js";
import { editor, history } from "./note_editor.js";

// For each note that was deleted here, the notes that it had superseded.
const predecessors = new Map();

export async function show(id) {
  let view;
  try {
    view = await get("notes/view", { id });
  } catch (error) {
    if (error.status !== 404) throw error;
    return gone(id, error);
  }
  document.title = `${view.note.title} · Context Memory`;
  return view.note.kind === "message" ? message(view.note) : note(view);
}

function note(view) {
  const { note } = view, page = h("article");
  const edit = (isSuccessor) => () => fill(page, editor(note, isSuccessor)).querySelector("textarea").focus();
  const remove = acting(async () => {
    await post("notes/delete", { id: note.id });
    predecessors.set(note.id, note.superseded_by.length ? [] : note.relations.filter((each) => each.relation === "supersedes"));
    go(notePath(note.id));
  });
  const isDerived = note.derived || "enriched_by" in note.properties && note.type === "entity";
  const properties = Object.entries(view.properties_html);
  const body = rendered("div.prose", view.html);
  if (body.firstElementChild?.matches("h1") && body.firstElementChild.textContent === note.title) body.firstElementChild.remove();
  return fill(page,
    view.ancestors.length && h("p.facts", view.ancestors.map((each) => h("span", noteLink(each)))),
    h("h1", note.title, mark(note.status), note.private && mark("private")),
    facts(note.type, note.date, note.valid_until && `until ${note.valid_until}`, note.relevance !== "medium" && note.relevance,
      note.tags.map((tag) => h("a.quiet", { href: `/?tag=${encodeURIComponent(tag)}` }, `#${tag}`)), h("code", note.id)),
    note.superseded_by.map((each) => h("p.warning", "Superseded by ", noteLink(each), ".")),
    note.status === "superseded" && !note.superseded_by.length && h("p.warning", "The note that superseded this one is gone. ", reviving(note)),
    note.needs_regrounding && warnings([`This needs a new version, because ${note.needs_regrounding}.`]),
    properties.length && h("dl", properties.map(([name, html]) => [h("dt", name), rendered("dd", html)])),
    isDerived ? h("div.derived", h("p.label", `Derived, as of ${note.as_of ?? note.date}. Not an original.`), body) : body,
    note.source && facts(`Source: ${note.source}`),
    note.source_ids.length && h("details", h("summary", counted(view.messages.length + view.notes.length, "original source")),
      view.messages.map((each) => quotation(each)), links(view.notes), warnings(view.missing.map((each) => `${each} is gone.`))),
    h("div.row.actions",
      !note.derived && h("button", { onclick: edit(false), "data-key": "e" }, "Edit"),
      !note.superseded_by.length && h("button", { onclick: edit(true) }, "Supersede"),
      h("a.button", { href: `/graph?around=${note.id}` }, "In the graph"),
      h("button.apart", { onclick: remove }, "Delete"), forgetting(note.id)),
    note.relations.length && section("Relations", h("dl", note.relations.map((other) =>
      [h("dt", other.relation.replaceAll("_", " ")), h("dd", noteLink(other), mark(other.status), other.note && h("span.quiet", ` (${other.note})`))]))),
    view.children.length && section("Below this note", links(view.children)),
    note.similar.length && section("Similar", links(note.similar)),
    folded("History", () => history(note.id)));
}

function message(said) {
  return [h("h1", said.title),
    facts("An original message", h("a", { href: conversationPath(said.conversation) }, "The whole conversation")),
    said.before.map((each) => quotation(each)), quotation(said, true), said.after.map((each) => quotation(each)),
    h("div.row.actions", forgetting(said.id))];
}

async function gone(id, error) {
  const past = await history(id).catch(() => null);
  const restore = acting(async () => {
    toast(["Restored.", ...(await post("notes/restore", { id })).warnings].join(" "));
    go(notePath(id));
  });
  if (!past) return [h("h1", "Not found"), warnings([error.message])];
  return [h("h1", "This note is deleted"), h("p", "The history still has it, with its relations."),
    (predecessors.get(id) ?? []).map((older) => h("p.warning", "It superseded ", noteLink(older), ", which stays superseded. ", reviving(older))),
    h("div.row.actions", h("button.primary", { onclick: restore }, "Restore"), forgetting(id)), section("History", past)];
}

function reviving(note) {
  const onclick = acting(async () => {
    await post("notes/update", { id: note.id, status: "active", valid_until: "" });
    go(notePath(note.id));
  });
  return h("button.link", { onclick }, "It is true again");
}

const links = (notes) => h("ul.plain", paged(notes, (each) => h("li", noteLink(each)), 30));
