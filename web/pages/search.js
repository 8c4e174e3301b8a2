import { get, post, setting } from "../api.js";
import { choice, fill, h } from "../dom.js";
import { empty, hitCard, warnings, warningsExcept } from "../parts.js";

// A hit says this itself.
const SUCCESSOR_CODES = ["shown_as_of_day", "shown_successor"];

export async function show(argument, signal) {
  const given = new URLSearchParams(location.search);
  const field = (name, properties) => h("input", { name, value: given.get(name) ?? "", ...properties });
  const tick = (name, label) => h("label.tick", h("input", { name, type: "checkbox", checked: given.has(name) }), label);
  const select = (name, options) => Object.assign(choice(name, options, null, given.get(name) ?? ""), { name });
  const query = field("query", {
    type: "search", className: "large", placeholder: "Search notes and conversations", "aria-label": "Search",
    autofocus: true, autocomplete: "off",
  });
  const isNarrowed = [...given.keys()].some((name) => name !== "query");
  const form = h("form", { role: "search" }, query, h("details.filters", { open: isNarrowed }, h("summary", "Filters"), h("div.fields",
    h("label", "Kind", select("kind", [["", "Any"], ["note", "Notes"], ["message", "Messages"]])),
    h("label", "Type", select("type", [["", "Any"], ...setting.types])),
    h("label", "Tag", field("tag")),
    h("label", "Since", field("since", { type: "date" })),
    h("label", "Until", field("until", { type: "date" })),
    h("label", "As it was on", field("as_of", { type: "date" })),
    tick("all", "Also outdated"), tick("deep", "Deep search"))));
  const results = h("div", { "aria-live": "polite" });
  let latest = 0, timer;

  async function search(isDraft) {
    const own = ++latest;
    const asked = Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
    history.replaceState(null, "", `/?${new URLSearchParams(asked)}`.replace(/\?$/, ""));
    results.ariaBusy = true;
    let content;
    try {
      const found = asked.query
        ? await post("retrieval/search", { ...asked, limit: 20, explain: true, draft: isDraft })
        : await get("retrieval/recent", { limit: 15, type: asked.type, tag: asked.tag, all: asked.all });
      const nothing = asked.query ? "Nothing found." : ["No notes yet. ", h("a", { href: "/capture" }, "Capture one"), "."];
      // A hit says itself which note it replaces.
      content = [warningsExcept(found, SUCCESSOR_CODES), !asked.query && found.hits.length && h("h2", "Recent"),
        found.hits.length ? h("ul.hits", found.hits.map((hit) => hitCard(hit, asked.query))) : empty(nothing)];
    } catch (error) {
      content = warnings([error.message]);
    }
    // An earlier search can answer after a later one.
    if (own === latest) fill(results, content).ariaBusy = false;
  }

  form.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, 140, true);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    clearTimeout(timer);
    search(false);
  };
  form.append(h("button", { hidden: true }, "Search"));
  signal.onabort = () => clearTimeout(timer);
  addEventListener("keydown", (event) => {
    const stops = [query, ...results.querySelectorAll("a.title")], at = stops.indexOf(document.activeElement);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && at >= 0 && stops[at + step]) {
      event.preventDefault();
      stops[at + step].focus();
    }
  }, { signal });
  search(true);
  return [h("h1.unseen", "Search"), form, results];
}
