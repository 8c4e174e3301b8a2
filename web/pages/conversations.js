// The page /conversations, which lists them, and /conversations/NAME, which shows the messages of one.

import { get } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { conversationPath, dateAndTime, facts, paged, placeholder, quotation } from "../parts.js";
import { forgetButton } from "./forgetting.js";

const MESSAGES_PER_PAGE = 200;

export async function show(name) {
  if (name) return oneConversation(name);
  return allConversations();
}

async function allConversations() {
  const { conversations } = await get("conversations");
  const heading = h("h1", "Conversations");
  if (conversations.length === 0) {
    return [heading, placeholder("None yet. The Claude Code plugin keeps them, and cm import brings in others.")];
  }
  const list = h("ul.hits");

  function showMatching(text) {
    const matching = conversations.filter((conversation) => matches(conversation, text));
    fill(list, paged(matching, conversationCard));
  }

  const oninput = (event) => showMatching(event.target.value);
  const filterField = h("input", { type: "search", placeholder: "Filter by title", "aria-label": "Filter", oninput });
  showMatching("");
  return [heading, filterField, list];
}

function matches({ title, conversation: name }, text) {
  return `${title} ${name}`.toLowerCase().includes(text.toLowerCase());
}

function conversationCard({ title, conversation: name, last: lastTime, messages: messageCount }) {
  return h(
    "li.hit",
    h("a.title", { href: conversationPath(name) }, title),
    facts(dateAndTime(lastTime), counted(messageCount, "message"), name),
  );
}

async function oneConversation(name) {
  const { messages } = await get("conversations/messages", { conversation: name });
  const title = messages[0]?.metadata.title ?? name;
  return [
    h("h1", String(title)),
    facts(counted(messages.length, "original message")),
    paged(messages, quotation, MESSAGES_PER_PAGE),
    h("div.row.actions", forgetButton(name)),
  ];
}
