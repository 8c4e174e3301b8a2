// The small elements and event handlers that several pages use.

import { fill, h } from "./dom.js";

// A toast stays longer if there is more to read.
const TOAST_BASE_MS = 3000;
const TOAST_MS_PER_CHARACTER = 40;
const DEFAULT_PAGE_SIZE = 100;

let toastTimer;

export function notePath(id) {
  return `/note/${encodeURIComponent(id)}`;
}

export function conversationPath(name) {
  return `/conversations/${encodeURIComponent(name)}`;
}

/** Opens another of our pages, without loading the document again. */
export function navigate(path) {
  history.pushState(null, "", path);
  dispatchEvent(new PopStateEvent("popstate"));
}

export function dateAndTime(time) {
  return new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

/** Returns the local day of a time, such as 2026-03-02. */
export function dayOf(time) {
  // Swedish writes days in that form.
  return new Date(time).toLocaleDateString("sv");
}

export function noteLink(note) {
  return h("a", { href: notePath(note.id) }, note.title || note.id);
}

/** Returns a line of small print. A part can be a list of parts, and falsy ones are left out. */
export function facts(...parts) {
  const present = parts.flat().filter(Boolean);
  const spans = present.map((part) => h("span", part));
  return h("p.facts", spans);
}

/** Returns a badge that names the status, or null for "active", which needs none. */
export function statusBadge(status) {
  if (status === "active") return null;
  return h("span.mark", status.replace("_", " "));
}

export function warnings(texts) {
  return texts.map((text) => h("p.warning", text));
}

/** Returns the warnings that a hit's or a note's paths have left the repository or moved, or its branch is unmerged. */
export function caveats(note) {
  const texts = Object.entries(note.moved_paths ?? {}).map(([path, newPath]) => `${path} is now ${newPath}.`);
  if (note.missing_paths?.length) texts.unshift(`No longer in the repository: ${note.missing_paths.join(", ")}.`);
  if (note.unmerged_branch) texts.push(`From the branch ${note.unmerged_branch}, which is not merged.`);
  return warnings(texts);
}

/** Returns the warnings of a reply, without those that have one of these codes. */
export function warningsExcept(reply, codes) {
  const texts = reply.warnings.filter((_, position) => !codes.includes(reply.warning_codes[position]));
  return warnings(texts);
}

/** Returns the text that stands where there is nothing to show. */
export function placeholder(...content) {
  return h("p.empty", content);
}

export function section(title, ...content) {
  return h("section", h("h2", title), content);
}

/** Returns an element with this HTML. Use it only for what the server has rendered, which escapes a note's HTML. */
export function serverHtml(tagAndClasses, html) {
  return h(tagAndClasses, { innerHTML: html });
}

/** Returns a message with its speaker and time. The main one stands out from those around it. */
export function quotation(message, { isMain = false } = {}) {
  const link = h("a.quiet", { href: notePath(message.id) }, dateAndTime(message.at));
  const caption = h("figcaption", h("b", message.speaker), link);
  const tagAndClasses = isMain ? "figure.said.main" : "figure.said";
  return h(tagAndClasses, caption, h("blockquote", message.text));
}

/** Shows a message for a few seconds. */
export function toast(text) {
  const element = document.getElementById("toast");
  fill(element, text);
  element.hidden = false;
  clearTimeout(toastTimer);
  const duration = TOAST_BASE_MS + TOAST_MS_PER_CHARACTER * text.length;
  toastTimer = setTimeout(() => {
    element.hidden = true;
  }, duration);
}

/** Returns a handler for a click or a submit. It disables the button while `action` runs, and shows any error. */
export function actionHandler(action) {
  return async (event) => {
    event.preventDefault();
    const button = event.submitter ?? event.currentTarget;
    button.disabled = true;
    try {
      await action(event);
    } catch (error) {
      toast(error.message);
    }
    button.disabled = false;
  };
}

/** Whether a key event is Ctrl+Enter or Cmd+Enter. */
export function isSaveShortcut(event) {
  return event.key === "Enter" && (event.ctrlKey || event.metaKey);
}

/** Returns an element at once and fills it when `load` is done, so that a slow part does not hold up its page. */
export function loadedLater(load) {
  const element = h("div", placeholder("Loading…"));
  load().then(
    (content) => fill(element, content),
    (error) => fill(element, warnings([error.message])),
  );
  return element;
}

/** Returns a folded element, whose content is loaded when it is first opened. */
export function loadedWhenOpened(summary, load) {
  const element = h("details", h("summary", summary));
  element.addEventListener("toggle", () => element.append(loadedLater(load)), { once: true });
  return element;
}

/** Returns the elements for the first items of a list, and a button that shows more if there are more. */
export function paged(items, render, pageSize = DEFAULT_PAGE_SIZE) {
  const elements = items.slice(0, pageSize).map((item) => render(item));
  const remaining = items.slice(pageSize);
  if (remaining.length === 0) return elements;

  const showMore = () => button.replaceWith(...paged(remaining, render, pageSize));
  const button = h("button.more", { onclick: showMore }, `Show more (${remaining.length})`);
  return [...elements, button];
}
