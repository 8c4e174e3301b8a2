// What several pages show.

import { fill, h } from "./dom.js";

export const notePath = (id) => `/note/${encodeURIComponent(id)}`;
export const conversationPath = (name) => `/conversations/${encodeURIComponent(name)}`;
export const noteLink = (note) => h("a", { href: notePath(note.id) }, note.title || note.id);
export const when = (at) => new Date(at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
export const dayOf = (at) => new Date(at).toLocaleDateString("sv"); // Swedish writes days as 2026-03-02.
export const facts = (...parts) => h("p.facts", parts.flat().filter((part) => part).map((part) => h("span", part)));
export const mark = (status) => status !== "active" && h("span.mark", status.replace("_", " "));
// The warnings of a reply, less those with these codes.
export function warningsExcept(reply, codes) {
  return warnings(reply.warnings.filter((_, position) => !codes.includes(reply.warning_codes[position])));
}

export const warnings = (texts) => texts.map((text) => h("p.warning", text));
export const empty = (...text) => h("p.empty", text);
export const section = (title, ...body) => h("section", h("h2", title), body);

/** Only for what the server has rendered, in which a note's own HTML is escaped. */
export const rendered = (name, html) => h(name, { innerHTML: html });

export function go(path) {
  history.pushState(null, "", path);
  dispatchEvent(new PopStateEvent("popstate"));
}

let toastTimer;
export function toast(text) {
  const element = fill(document.getElementById("toast"), text);
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => { element.hidden = true; }, 3000 + 40 * text.length);
}

/** A handler whose failure is shown, and whose button cannot be pressed twice meanwhile. */
export function acting(work) {
  return async (event) => {
    event.preventDefault();
    const button = event.submitter ?? event.currentTarget;
    button.disabled = true;
    try {
      await work(event);
    } catch (error) {
      toast(error.message);
    }
    button.disabled = false;
  };
}

/** An element that fills itself, so that a slow part does not hold up its page. */
export function later(work) {
  const element = h("div", empty("Loading…"));
  work().then((content) => fill(element, content), (error) => fill(element, warnings([error.message])));
  return element;
}

/** Folded, and loaded when it is first opened. */
export function folded(summary, work) {
  const element = h("details", h("summary", summary));
  element.addEventListener("toggle", () => element.append(later(work)), { once: true });
  return element;
}

/** A long list, a part at a time. */
export function paged(items, show, size = 100) {
  const shown = items.slice(0, size).map(show);
  const onclick = () => more.replaceWith(...paged(items.slice(size), show, size));
  const more = h("button.more", { onclick }, `Show more (${items.length - size})`);
  return items.length > size ? [...shown, more] : shown;
}

export function quotation(message, isMain = false) {
  return h(isMain ? "figure.said.main" : "figure.said",
    h("figcaption", h("b", message.speaker), h("a.quiet", { href: notePath(message.id) }, when(message.at))),
    h("blockquote", message.text));
}

export function hitCard(hit, query = "") {
  // A title that only repeats how the text begins gives way to a short text.
  const isEcho = hit.snippet.length < 140 && hit.snippet.startsWith(hit.title.replace(/…$/, "")) && !hit.snippet.includes("\n");
  return h("li.hit",
    h("a.title", { href: notePath(hit.id) }, highlighted(isEcho ? plain(hit.snippet) : hit.title, query)), mark(hit.status),
    ["insight", "summary"].includes(hit.type) && h("span.mark.derivation", "derived"),
    !isEcho && h(hit.kind === "message" ? "blockquote" : "p.snippet", highlighted(plain(hit.snippet), query)),
    facts(hit.type, hit.kind === "note" && hit.date, hit.tags.slice(0, 4).map((tag) => `#${tag}`),
      hit.instead_of && `replaces ${hit.instead_of}`, hit.explanation && why(hit)));
}

function why(hit) {
  const names = { vector: "meaning", keyword: "words", graph: "relations" };
  const parts = Object.entries(hit.explanation).filter(([, share]) => Math.abs(share) >= 0.02);
  const shown = parts.sort((a, b) => b[1] - a[1]).map(([name, share]) => `${names[name] ?? name} ${share.toFixed(2)}`);
  return h("span.why", { title: `The score is ${hit.score.toFixed(2)}` }, shown.join(", "));
}

function plain(markdown) {
  return markdown.replace(/!?\[\[(?:[^\]|]*\|)?([^\]]*)\]\]/g, "$1").replace(/!?\[([^\]]*)\]\([^)]*\)/g, "$1")
    .replace(/^#+ |\*\*|```\w*/gm, "").replace(/^- /, "").replaceAll("\n- ", " · ").trim();
}

function highlighted(text, query) {
  const stems = (query.match(/[\p{L}\p{N}_]{4,}/gu) ?? []).slice(0, 20).map((word) => word.slice(0, 6));
  if (!stems.length) return text;
  const pattern = new RegExp(`((?<![\\p{L}])(?:${stems.join("|")})[\\p{L}\\p{N}_]*)`, "iu");
  return text.split(pattern).map((part, position) => (position % 2 ? h("mark", part) : part));
}
