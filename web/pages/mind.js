// The page /mind, which shows an agent's working memory and the lessons from its episodes.

import { get } from "../api.js";
import { h } from "../dom.js";
import { hitCard } from "../hits.js";
import { dateAndTime, facts, loadedWhenOpened, notePath, paged, placeholder, section } from "../parts.js";

const MAX_EPISODES = 1000;
const MAX_TASK_LENGTH = 200;

export async function show() {
  const [{ items }, { lessons }] = await Promise.all([get("working"), get("lessons")]);
  return [
    h("h1", "In mind"),
    section("Working memory", itemList(items), loadedWhenOpened("Archive", archivedItems)),
    section("Lessons", lessonList(lessons), loadedWhenOpened("All episodes", allEpisodes)),
  ];
}

async function archivedItems() {
  const { items } = await get("working", { archive: true });
  return itemList(items);
}

function itemList(items) {
  if (items.length === 0) return placeholder("Nothing.");
  return h("ul.hits", paged(items, itemCard));
}

function itemCard(item) {
  return h("li.hit", h("p", item.content), facts(`importance ${item.importance}`, dateAndTime(item.used)));
}

function lessonList(episodes) {
  if (episodes.length === 0) return placeholder("An agent stores one after a failure.");
  return h("ul.hits", episodes.map(lessonCard));
}

function lessonCard(episode) {
  return h(
    "li.hit",
    h("a.title", { href: notePath(episode.id) }, episode.query.slice(0, MAX_TASK_LENGTH)),
    h("p", episode.lesson),
    facts(`reward ${episode.reward}`, episode.date),
  );
}

async function allEpisodes() {
  const { hits } = await get("retrieval/recent", { type: "episode", limit: MAX_EPISODES });
  return h("ul.hits", paged(hits, hitCard));
}
