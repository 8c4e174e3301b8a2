// The page /threads, which lists the threads by space, and then the candidates for new ones.

import { get } from "../api.js";
import { h } from "../dom.js";
import { conversationPath, dayOf, facts, notePath, placeholder, section, statusBadge } from "../parts.js";

const MAX_SPACES = 200;
const MAX_CONVERSATION_LINKS = 5;

export async function show() {
  const [{ threads }, { threads: candidates }, { hits: spaces }] = await Promise.all([
    get("threads"),
    get("threads", { candidates: true }),
    get("retrieval/recent", { type: "space", limit: MAX_SPACES }),
  ]);
  const names = spaceNames(spaces, threads);
  return [
    h("h1", "Threads and spaces"),
    names.length === 0 && placeholder("A thread follows a subject across conversations. Start one with cm thread."),
    names.map((name) => spaceSection(name, threads)),
    candidates.length > 0 && section("Candidates", threadList(candidates)),
  ];
}

/** Returns the spaces' sorted titles, then any other name that a thread gives. That is null if it is in no space. */
function spaceNames(spaces, threads) {
  const names = new Set(spaces.map((space) => space.title).sort());
  for (const thread of threads) {
    names.add(thread.space);
  }
  return [...names];
}

function spaceSection(name, threads) {
  const threadsInSpace = threads.filter((thread) => thread.space === name);
  return section(name ?? "In no space", threadList(threadsInSpace));
}

function threadList(threads) {
  if (threads.length === 0) return placeholder("No thread yet.");
  return h("ul.hits", threads.map(threadCard));
}

function threadCard(thread) {
  const conversationLinks = thread.conversations.slice(0, MAX_CONVERSATION_LINKS).map(conversationLink);
  return h(
    "li.hit",
    h("a.title", { href: notePath(thread.id) }, thread.title),
    isDue(thread) && statusBadge("due"),
    facts(thread.state, thread.resurface && `resurfaces on ${thread.resurface}`, conversationLinks),
    thread.summary && derivedSummary(thread),
  );
}

function isDue(thread) {
  if (!thread.resurface || thread.state === "closed") return false;
  return thread.resurface <= dayOf(Date.now());
}

function conversationLink(name) {
  return h("a.quiet", { href: conversationPath(name) }, name);
}

function derivedSummary(thread) {
  const link = h("a", { href: notePath(thread.summary_id) }, "Derived summary");
  return h("div.derived", h("p.label", link), h("p", thread.summary));
}
