// The page /label, where a person says whether search results are relevant, and then sees what the judges said.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { actionHandler, facts, noteLink, placeholder, toast } from "../parts.js";

const RESULTS_PER_LOAD = 20;
const MAX_RESULTS_PER_LOAD = 1000;
const QUERIES_PER_DRAW = 20;

export async function show() {
  const labelling = new Labelling();
  await labelling.loadPending();
  labelling.showNext();
  return [h("h1", "Labelling"), labelling.progressArea, labelling.questionArea, labelling.feedbackArea];
}

/** One visit to the page. It asks about one result after the other. */
class Labelling {
  progressArea = h("div");
  questionArea = h("div");
  feedbackArea = h("div", { "aria-live": "polite" });
  // The reply of /api/eval/pending, kept up to date as results are answered.
  state = null;
  skippedKeys = new Set();
  isAnswering = false;

  async loadPending() {
    // The server does not know what was skipped, so it sends those results again.
    const limit = Math.min(RESULTS_PER_LOAD + this.skippedKeys.size, MAX_RESULTS_PER_LOAD);
    this.state = await get("eval/pending", { limit });
    this.state.pending = this.state.pending.filter((result) => !this.skippedKeys.has(keyOf(result)));
  }

  showNext() {
    fill(this.progressArea, progressBar(this.state));
    const result = this.state.pending[0];
    if (result) {
      fill(this.questionArea, questionCards(result), this.answerButtons());
    } else {
      fill(this.questionArea, this.offerToDraw());
    }
  }

  answerButtons() {
    return h(
      "div.row.actions",
      keyButton("y", "Yes", () => this.answer(true)),
      keyButton("n", "No", () => this.answer(false)),
      keyButton("s", "Skip", () => this.answer(null)),
    );
  }

  offerToDraw() {
    const text = this.state.queries
      ? "Nothing is left to label."
      : "Your yes or no tells how well search works on your own notes.";
    const onclick = actionHandler(() => this.drawQueries());
    return [placeholder(text), h("button.primary", { onclick }, "Draw queries from the conversations")];
  }

  /** Labels the result that is shown, or skips it if `relevant` is null. Then it shows the next. */
  async answer(relevant) {
    if (this.isAnswering) return;
    this.isAnswering = true;
    try {
      const result = this.state.pending[0];
      if (relevant === null) {
        this.skippedKeys.add(keyOf(result));
      } else {
        await this.saveLabel(result, relevant);
      }
      this.state.pending.shift();
      if (this.state.pending.length === 0) await this.loadPending();
      this.showNext();
    } finally {
      this.isAnswering = false;
    }
  }

  async saveLabel(result, relevant) {
    const judged = await post("eval/label", { query_id: result.query_id, id: result.id, relevant });
    fill(this.feedbackArea, feedback(result, relevant, judged));
    this.state.labelled += 1;
  }

  async drawQueries() {
    const reply = await post("eval/sample", { count: QUERIES_PER_DRAW });
    toast([`Drew ${reply.queries.length} queries.`, ...reply.warnings].join(" "));
    await this.loadPending();
    this.showNext();
  }
}

function keyOf(result) {
  return `${result.query_id} ${result.id}`;
}

function progressBar({ labelled, total }) {
  if (!total) return null;
  return [h("p.quiet", `${labelled} of ${total}`), h("progress", { value: labelled, max: total })];
}

function questionCards(result) {
  return [
    h("div.card", h("p.label", "Someone searches for"), h("p.query", result.query)),
    h("div.card", h("p.label", "Would this help?"), noteLink(result), h("p.snippet", result.text)),
  ];
}

/** Returns a button that a key presses too. app.js finds it by its `data-key`. */
function keyButton(key, text, action) {
  return h("button", { onclick: actionHandler(action), "data-key": key }, text, h("kbd", key));
}

/** Returns the person's answer beside the judges'. `judged` is the reply of /api/eval/label. */
function feedback(result, relevant, judged) {
  const headRow = h("tr", h("th", "Judge"), h("th", "Said"), h("th", "Kappa with you"));
  const rows = judged.judges.map((judge, position) => judgeRow(result, judged, position));
  return h(
    "section",
    h("h2", `You said ${yesOrNo(relevant)} to “${result.title}”`),
    h("table", headRow, rows),
    facts(agreementOfJudges(judged)),
  );
}

function judgeRow(result, judged, position) {
  const judge = judged.judges[position];
  const shortName = judge.split("/").at(-1);
  const verdict = verdictText(judged.scores[result.id][judge], judged.thresholds[position]);
  const kappa = kappaText(judged.kappa_with_user[position]);
  return h("tr", h("td", shortName), h("td", verdict), h("td", kappa));
}

function verdictText(score, threshold) {
  if (score === undefined) return "not judged";
  return `${yesOrNo(score >= threshold)} (${score.toFixed(2)})`;
}

function agreementOfJudges(judged) {
  if (!judged.pairs) return "cm eval judge has the judges score the results";
  return `Kappa between the judges: ${kappaText(judged.kappa)}, over ${judged.pairs} results`;
}

function kappaText(kappa) {
  return kappa === null ? "not defined yet" : kappa.toFixed(2);
}

function yesOrNo(isYes) {
  return isYes ? "yes" : "no";
}
