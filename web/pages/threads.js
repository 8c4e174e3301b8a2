import { get } from "../api.js";
import { h } from "../dom.js";
import { conversationPath, dayOf, empty, facts, mark, notePath, section } from "../parts.js";

export async function show() {
  const [{ threads }, candidates, spaces] = await Promise.all([
    get("threads"), get("threads", { candidates: true }), get("retrieval/recent", { type: "space", limit: 200 })]);
  const names = [...new Set([...spaces.hits.map((each) => each.title).sort(), ...threads.map((each) => each.space)])];
  const list = (found) => (found.length ? h("ul.hits", found.map(card)) : empty("No thread yet."));
  return [h("h1", "Threads and spaces"),
    !names.length && empty("A thread follows a subject across conversations. Start one with cm thread."),
    names.map((name) => section(name ?? "In no space", list(threads.filter((each) => each.space === name)))),
    candidates.threads.length && section("Candidates", list(candidates.threads))];
}

function card(thread) {
  const isDue = thread.resurface && thread.resurface <= dayOf(Date.now()) && thread.state !== "closed";
  return h("li.hit", h("a.title", { href: notePath(thread.id) }, thread.title), isDue && mark("due"),
    facts(thread.state, thread.resurface && `resurfaces on ${thread.resurface}`,
      thread.conversations.slice(0, 5).map((name) => h("a.quiet", { href: conversationPath(name) }, name))),
    thread.summary && h("div.derived", h("p.label", h("a", { href: notePath(thread.summary_id) }, "Derived summary")), h("p", thread.summary)));
}
