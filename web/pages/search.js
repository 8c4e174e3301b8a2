// The start page, which searches as you type, and lists the recent notes while there is no query.

import { get, post, setting } from "../api.js";
import { dropdown, fill, h } from "../dom.js";
import { hitList } from "../hits.js";
import { placeholder, warnings, warningsExcept } from "../parts.js";

// These warnings are left out, because a hit's card already says which note it replaces.
const SUCCESSOR_CODES = ["shown_as_of_day", "shown_successor"];
const MAX_HITS = 20;
const MAX_RECENT_NOTES = 15;
// A search starts once no key was pressed for this long.
const TYPING_PAUSE_MS = 140;
const KIND_OPTIONS = [
  ["", "Any"],
  ["note", "Notes"],
  ["message", "Messages"],
];
// By how many places each key moves the focus.
const ARROW_STEPS = { ArrowDown: 1, ArrowUp: -1 };

export async function show(argument, signal) {
  const parameters = new URLSearchParams(location.search);
  const queryField = inputField(parameters, "query", {
    type: "search",
    className: "large",
    placeholder: "Search notes and conversations",
    "aria-label": "Search",
    autofocus: true,
    autocomplete: "off",
  });
  // Enter submits a form with several fields only if the form has a button.
  const hiddenButton = h("button", { hidden: true }, "Search");
  const form = h("form", { role: "search" }, queryField, filterFields(parameters), hiddenButton);
  const resultArea = h("div", { "aria-live": "polite" });

  addEventListener("keydown", (event) => moveFocusByArrow(event, queryField, resultArea), { signal });
  keepSearching(form, resultArea, signal);
  return [h("h1.unseen", "Search"), form, resultArea];
}

/** Returns the filters, set as the address says. They are folded unless one is set. */
function filterFields(parameters) {
  const fields = h(
    "div.fields",
    h("label", "Kind", dropdownField(parameters, "kind", KIND_OPTIONS)),
    h("label", "Type", dropdownField(parameters, "type", [["", "Any"], ...setting.types])),
    h("label", "Tag", inputField(parameters, "tag")),
    h("label", "Since", inputField(parameters, "since", { type: "date" })),
    h("label", "Until", inputField(parameters, "until", { type: "date" })),
    h("label", "As it was on", inputField(parameters, "as_of", { type: "date" })),
    h("label.tick", checkboxField(parameters, "all"), "Also outdated"),
    h("label.tick", checkboxField(parameters, "deep"), "Deep search"),
  );
  const hasFilter = [...parameters.keys()].some((name) => name !== "query");
  return h("details.filters", { open: hasFilter }, h("summary", "Filters"), fields);
}

function inputField(parameters, name, properties) {
  return h("input", { name, value: parameters.get(name) ?? "", ...properties });
}

function checkboxField(parameters, name) {
  return h("input", { name, type: "checkbox", checked: parameters.has(name) });
}

function dropdownField(parameters, name, options) {
  const field = dropdown(name, options, null, parameters.get(name) ?? "");
  field.name = name;
  return field;
}

/** Searches now, and again whenever the form changes or is submitted, until the page is left. */
function keepSearching(form, resultArea, signal) {
  let searchesStarted = 0;
  let typingTimer;

  /** The server does not log a draft, which is any search that was not submitted. */
  async function search({ isDraft }) {
    searchesStarted += 1;
    const searchNumber = searchesStarted;
    const request = filledFields(form);
    showInAddressBar(request);
    resultArea.ariaBusy = true;
    const content = await resultsFor(request, isDraft);
    // An earlier search can answer after a later one.
    if (searchNumber !== searchesStarted) return;
    fill(resultArea, content);
    resultArea.ariaBusy = false;
  }

  form.oninput = () => {
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => search({ isDraft: true }), TYPING_PAUSE_MS);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    clearTimeout(typingTimer);
    search({ isDraft: false });
  };
  signal.onabort = () => clearTimeout(typingTimer);
  search({ isDraft: true });
}

/** Returns the values of the fields that are not blank, by name. */
function filledFields(form) {
  const entries = [...new FormData(form)].filter(([, value]) => value.trim());
  return Object.fromEntries(entries);
}

function showInAddressBar(request) {
  const queryString = new URLSearchParams(request).toString();
  const address = queryString ? `/?${queryString}` : "/";
  history.replaceState(null, "", address);
}

async function resultsFor(request, isDraft) {
  try {
    if (request.query) return await searchResults(request, isDraft);
    return await recentNotes(request);
  } catch (error) {
    return warnings([error.message]);
  }
}

async function searchResults(request, isDraft) {
  const reply = await post("retrieval/search", { ...request, limit: MAX_HITS, explain: true, draft: isDraft });
  const shownWarnings = warningsExcept(reply, SUCCESSOR_CODES);
  if (reply.hits.length === 0) {
    return [shownWarnings, placeholder("Nothing found.")];
  }
  return [shownWarnings, hitList(reply.hits, request.query)];
}

async function recentNotes({ type, tag, all }) {
  const reply = await get("retrieval/recent", { limit: MAX_RECENT_NOTES, type, tag, all });
  const shownWarnings = warningsExcept(reply, SUCCESSOR_CODES);
  if (reply.hits.length === 0) {
    return [shownWarnings, placeholder("No notes yet. ", h("a", { href: "/capture" }, "Capture one"), ".")];
  }
  return [shownWarnings, h("h2", "Recent"), hitList(reply.hits)];
}

/** Lets the up and down keys move the focus through the query field and the hits. */
function moveFocusByArrow(event, queryField, resultArea) {
  const step = ARROW_STEPS[event.key];
  if (!step) return;
  const focusable = [queryField, ...resultArea.querySelectorAll("a.title")];
  const position = focusable.indexOf(document.activeElement);
  if (position === -1) return;
  const next = focusable[position + step];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
