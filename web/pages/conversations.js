import { get } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { conversationPath, empty, facts, paged, quotation, when } from "../parts.js";
import { forgetting } from "./forgetting.js";

export async function show(name) {
  return name ? one(name) : all();
}

async function all() {
  const { conversations } = await get("conversations");
  const list = h("ul.hits");
  const filter = (text) => fill(list, paged(
    conversations.filter((each) => `${each.title} ${each.conversation}`.toLowerCase().includes(text.toLowerCase())),
    (each) => h("li.hit", h("a.title", { href: conversationPath(each.conversation) }, each.title),
      facts(when(each.last), counted(each.messages, "message"), each.conversation))));
  if (!conversations.length) return [h("h1", "Conversations"), empty("None yet. The Claude Code plugin keeps them, and cm import brings in others.")];
  const oninput = (event) => filter(event.target.value);
  return [h("h1", "Conversations"), h("input", { type: "search", placeholder: "Filter by title", "aria-label": "Filter", oninput }), filter("")];
}

async function one(conversation) {
  const { messages } = await get("conversations/messages", { conversation });
  return [h("h1", String(messages[0]?.metadata.title ?? conversation)), facts(counted(messages.length, "original message")),
    paged(messages, (each) => quotation(each), 200), h("div.row.actions", forgetting(conversation))];
}
