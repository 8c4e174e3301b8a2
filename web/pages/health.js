// The page /health: the memory's state, notes to review, search quality, costs, recent changes and the exports.

import { apiUrl, get } from "../api.js";
import { chart } from "../charts.js";
import { counted, h } from "../dom.js";
import {
  dateAndTime,
  facts,
  loadedLater,
  loadedWhenOpened,
  noteLink,
  notePath,
  paged,
  placeholder,
  section,
  warnings,
} from "../parts.js";

// The title for each list in the reply of /api/health/review.
const REVIEW_TITLES = {
  contradictions: "May contradict",
  duplicates: "May be duplicates",
  expired: "Expired",
  stale: "Long unchanged",
  dangling: "Lead to a missing note",
  orphaned: "Unconnected",
};
const EXPORT_TITLES = {
  json: "JSON",
  markdown: "Markdown",
  html: "Graph as HTML",
  jsonld: "JSON-LD",
  mermaid: "Mermaid",
  chunks: "Chunks",
  canvas: "Canvas",
};
const PROBLEMS_PER_PAGE = 10;
const FINDINGS_PER_PAGE = 20;
// The axis of the costs goes at least this high, even if every call was free.
const MIN_AXIS_EUROS = 0.01;
// The summary of a commit that changed one note. The group is the note's id.
const NOTE_CHANGE_SUMMARY = /^(?:Add|Update|Delete|Restore) ([a-z0-9-]+):/;

export async function show() {
  const status = await get("health/status");
  return [
    h("h1", "Health"),
    warnings(status.warnings),
    figures(status),
    daemonFacts(status),
    section("Problems", problemList(status.problems)),
    section("To review", loadedLater(notesToReview)),
    h("div.pair", section("Precision@5", loadedLater(precisionChart)), section("Costs", loadedLater(costChart))),
    section("Quality of the notes", loadedLater(qualityReport)),
    section("Changes", loadedWhenOpened("The last 50, with what was deleted", recentChanges)),
    section("Export", exportLinks()),
  ];
}

function figures(status) {
  return h(
    "div.figures",
    figure(status.nodes, "notes"),
    figure(status.messages, "messages"),
    figure(status.pending, "to index"),
    figure(status.uncommitted, "to commit"),
  );
}

function figure(number, caption) {
  return h("div.card", h("b", number.toLocaleString("en")), h("span.quiet", caption));
}

function daemonFacts(status) {
  const capture = status.capture ? "on" : "off";
  return facts(`Postgres: ${status.daemon.postgres}`, `Model: ${status.daemon.embedder}`, `Capture is ${capture}`);
}

function problemList(problems) {
  if (problems.length === 0) return placeholder("No file needs a look.");
  return paged(problems, problemLine, PROBLEMS_PER_PAGE);
}

function problemLine(problem) {
  const folderAndFile = problem.path.split("/").slice(-2).join("/");
  return h("p.warning", h("code", folderAndFile), problem.line && `, line ${problem.line}`, `: ${problem.message}`);
}

/** Returns a folded list, whose title says how many findings it holds. */
function foldedFindings(title, findings, render) {
  const items = paged(findings, (finding) => h("li", render(finding)), FINDINGS_PER_PAGE);
  return h("details", h("summary", `${title} (${findings.length})`), h("ul.plain", items));
}

async function notesToReview() {
  const review = await get("health/review");
  const groups = [];
  for (const [name, title] of Object.entries(REVIEW_TITLES)) {
    const findings = review[name];
    if (findings.length > 0) groups.push(foldedFindings(title, findings, reviewLine));
  }
  const content = groups.length > 0 ? groups : placeholder("Nothing.");
  return [warnings(review.warnings), content];
}

function reviewLine(finding) {
  return [noteLink(finding), h("span.quiet", ` ${finding.reason} `), finding.other && noteLink({ id: finding.other })];
}

async function precisionChart() {
  const { runs } = await get("eval/runs");
  if (runs.length === 0) {
    return placeholder(
      "Not measured yet. ",
      h("a", { href: "/label" }, "Label some results"),
      ", and it is every day.",
    );
  }
  const lastRun = runs.at(-1);
  const points = runs.map((run) => ({ day: run.at, value: run.precision_at_5 }));
  return [
    chart("Precision@5 over time", points, { maximum: 1, target: lastRun.target }),
    facts(`${lastRun.precision_at_5.toFixed(2)} now`, `these labels allow ${lastRun.best_precision_at_5.toFixed(2)}`),
  ];
}

async function costChart() {
  const month = await get("health/costs");
  const points = Object.entries(month.days).map(([day, value]) => ({ day, value }));
  if (points.length === 0) return placeholder("No provider was called this month.");
  const maximum = Math.max(...Object.values(month.days), MIN_AXIS_EUROS);
  return [
    chart("Euros a day", points, { asBars: true, maximum }),
    facts(`${month.total.toFixed(2)} of ${month.budget} EUR this month`),
    warnings(month.warnings),
  ];
}

async function qualityReport() {
  const report = await get("health/validate");
  const failedChecks = report.findings.filter((check) => check.notes.length > 0);
  return [
    h("p", `${report.score} of 100, over ${counted(report.nodes, "note")}.`),
    failedChecks.map((check) => foldedFindings(check.message, check.notes, noteLink)),
  ];
}

async function recentChanges() {
  const { changes } = await get("history");
  return h("ul.plain", changes.map(changeItem));
}

function changeItem(change) {
  const noteId = change.summary.match(NOTE_CHANGE_SUMMARY)?.[1];
  const summary = noteId ? h("a", { href: notePath(noteId) }, change.summary) : change.summary;
  return h("li", summary, facts(dateAndTime(change.at), change.author));
}

function exportLinks() {
  const links = Object.entries(EXPORT_TITLES).map(([format, title]) => exportLink(format, title));
  return h("div.row", links);
}

function exportLink(format, title) {
  return h("a.button", { href: apiUrl("export", { format }), download: "" }, title);
}
