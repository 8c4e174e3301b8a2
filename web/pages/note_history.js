// The history on a note's page: each change with its diff, and buttons that restore earlier versions.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { actionHandler, dateAndTime, facts, navigate, notePath } from "../parts.js";

const MAX_CHANGES = 30;
const MAX_DIFF_LINES = 400;
// The headers of files and hunks, and the property `updated`, which tell a reader nothing.
const HIDDEN_DIFF_LINE = /^(---|\+\+\+) |^@@|^.updated: /;

/** Returns an element for each change of the note, the latest first. */
export async function noteHistory(id) {
  const { changes } = await get("history", { id, diff: true, limit: MAX_CHANGES });
  return changes.map((change, position) => changeEntry(id, change, { isLatest: position === 0 }));
}

function changeEntry(id, change, { isLatest }) {
  const changesNoteFile = change.paths.some((path) => path.endsWith(".md"));
  const canBeRestored = !isLatest && changesNoteFile && change.commit;
  return h(
    "div.change",
    h("p", change.summary),
    facts(dateAndTime(change.at), change.author, canBeRestored && restoreButton(id, change.commit)),
    diffBlock(change.diff ?? ""),
  );
}

function restoreButton(id, commit) {
  const restore = actionHandler(async () => {
    await post("notes/restore", { id, to: commit });
    navigate(notePath(id));
  });
  return h("button.link", { onclick: restore }, "Restore this version");
}

function diffBlock(diff) {
  const lines = diff.split("\n").filter((line) => line && !HIDDEN_DIFF_LINE.test(line));
  if (lines.length === 0) return null;
  return h("pre.diff", lines.slice(0, MAX_DIFF_LINES).map(diffLine));
}

function diffLine(line) {
  if (line.startsWith("+")) return h("ins", line);
  if (line.startsWith("-")) return h("del", line);
  return h("span", line);
}
