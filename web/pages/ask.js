// The page /ask, a chat in which the memory answers questions and cites its sources.

import { post, setting } from "../api.js";
import { h } from "../dom.js";
import { hitList } from "../hits.js";
import { facts, loadedLater, noteLink, notePath, placeholder, warnings } from "../parts.js";

const MAX_PASSAGES = 3;
const MAX_EARLIER = 10;

// The chat is kept while the tab is open, so that following a citation does not end it.
const chat = h("div.chat", { "aria-live": "polite" });
const questions = [];

export async function show() {
  const hasAnswerer = setting.roles.includes("answerer");
  return [h("h1", "Ask"), !hasAnswerer && setupHint(), chat, questionForm()];
}

function setupHint() {
  return h(
    "p.quiet",
    "No language model is set up, so you get the sentence that holds the answer. For written answers, add ",
    h("code", "[answerer]"),
    " to ",
    h("code", "config.toml"),
    ".",
  );
}

function questionForm() {
  const field = h("input.large", { placeholder: "Ask the memory", "aria-label": "Question", autofocus: true });

  function onsubmit(event) {
    event.preventDefault();
    const question = field.value.trim();
    if (!question) return;
    field.value = "";
    addToChat(question);
  }

  return h("form.row.sticky", { onsubmit }, field, h("button.primary", "Ask"));
}

function addToChat(question) {
  const questionElement = h("p.question", question);
  const earlier = questions.slice(-MAX_EARLIER);
  questions.push(question);
  const replyElement = loadedLater(() => replyTo(question, earlier));
  chat.append(questionElement, replyElement);
  questionElement.scrollIntoView({ behavior: "smooth" });
}

/** Returns the language model's answer, or else the sentence that holds the answer. */
async function replyTo(question, earlier) {
  const reply = await post("retrieval/ask", { question, earlier });
  if (reply.answer !== null) return [writtenAnswer(reply), warnings(reply.warnings)];
  if (reply.extract !== null) return [extractedAnswer(reply), warnings(reply.warnings)];
  return [placeholder("No answer was found."), warnings(reply.warnings), closestPassages(reply.hits, question)];
}

function extractedAnswer({ extract, hits }) {
  const source = hits.find((hit) => hit.id === extract.id);
  return h("div", h("p.answer", extract.text), h("p.quiet", "From ", noteLink(source), `, ${source.date}`));
}

function closestPassages(hits, question) {
  if (hits.length === 0) return null;
  return h("details", h("summary", "The closest passages"), hitList(hits.slice(0, MAX_PASSAGES), question));
}

function writtenAnswer(reply) {
  const citedHits = reply.citations.map((id) => reply.hits.find((hit) => hit.id === id));
  const sources = citedHits.map((hit) => h("li", noteLink(hit)));
  const hasConfidence = reply.answered && reply.confidence !== null;
  return h(
    "div.derived",
    h("p.label", "Written by a language model"),
    h("p.answer", withCitationLinks(reply.answer, citedHits)),
    sources.length > 0 && h("ol", sources),
    hasConfidence && facts(`Its confidence: ${Math.round(100 * reply.confidence)}%`),
  );
}

/** Returns the answer as texts and links, with a numbered link in place of each " [id]". */
function withCitationLinks(answer, citedHits) {
  let pieces = [answer];
  for (const [position, hit] of citedHits.entries()) {
    pieces = pieces.flatMap((piece) => linkCitationsOf(hit, position + 1, piece));
  }
  return pieces;
}

/** Splits one piece of the answer where it cites this hit. A piece that is a link already stays as it is. */
function linkCitationsOf(hit, number, piece) {
  if (typeof piece !== "string") return [piece];
  const [firstText, ...laterTexts] = piece.split(` [${hit.id}]`);
  const pieces = [firstText];
  for (const text of laterTexts) {
    const link = h("a.citation", { href: notePath(hit.id), title: hit.title }, String(number));
    pieces.push(link, text);
  }
  return pieces;
}
