// Shows the results of a search, with the query's words highlighted and the reasons for each score.

import { h } from "./dom.js";
import { caveats, facts, notePath, statusBadge } from "./parts.js";

const DERIVED_TYPES = ["insight", "summary"];
const MAX_TAGS = 4;
const MAX_FILES = 3;
// A snippet of this many characters is too long to stand in for the title.
const LONG_SNIPPET_LENGTH = 140;

// The page's words for the parts of a score.
const SCORE_PART_NAMES = { vector: "meaning", keyword: "words", graph: "relations" };
const SMALLEST_SHOWN_SHARE = 0.02;

// Words of fewer than four characters are not highlighted.
const QUERY_WORD = /[\p{L}\p{N}_]{4,}/gu;
const MAX_HIGHLIGHTED_WORDS = 20;
// Only this many characters of a word have to match, so that "sessions" also marks "session".
const STEM_LENGTH = 6;

// [[target]] or [[target|text]], and [text](address). The group is what a reader sees.
const WIKILINK = /!?\[\[(?:[^\]|]*\|)?([^\]]*)\]\]/g;
const MARKDOWN_LINK = /!?\[([^\]]*)\]\([^)]*\)/g;
const HEADING_OR_FENCE = /^#+ |```\w*/gm;
// Only in pairs, and not the stars of 2**10.
const BOLD = /(?<![\w\\])\*\*(?=\S)(.+?)\*\*/g;
// Code and formulas are shown as they are. An escape loses its backslash, but "\~" keeps it, or it would seem struck.
const VERBATIM = /((?<!`)`[^`\n]+`(?!`)|\$[^\s$][^$\n]*\$(?!\d)|\\[!-/:-@[-`{-}])/;
// Stands for such a piece while the markup around it is removed.
const PLACEHOLDER = "\u0000";

export function hitList(hits, query = "") {
  const cards = hits.map((hit) => hitCard(hit, query));
  return h("ul.hits", cards);
}

export function hitCard(hit, query = "") {
  const snippet = withoutMarkdown(hit.snippet);
  const isSnippetTheTitle = canSnippetReplaceTitle(hit);
  const title = isSnippetTheTitle ? snippet : hit.title;
  const snippetTag = hit.kind === "message" ? "blockquote" : "p.snippet";
  return h(
    "li.hit",
    h("a.title", { href: notePath(hit.id) }, highlighted(title, query)),
    statusBadge(hit.status),
    DERIVED_TYPES.includes(hit.type) && h("span.mark.derivation", "derived"),
    hit.card?.outcome && h("p.snippet", "Task: ", highlighted(hit.card.task, query)),
    !isSnippetTheTitle && h(snippetTag, highlighted(snippet, query)),
    caveats(hit),
    hitFacts(hit),
  );
}

/** Whether the snippet is one short line, and the title only repeats how it begins. */
function canSnippetReplaceTitle(hit) {
  const isOneShortLine = hit.snippet.length < LONG_SNIPPET_LENGTH && !hit.snippet.includes("\n");
  const titleWithoutEllipsis = hit.title.replace(/…$/, "");
  return isOneShortLine && hit.snippet.startsWith(titleWithoutEllipsis);
}

function hitFacts(hit) {
  const tags = hit.tags.slice(0, MAX_TAGS).map((tag) => `#${tag}`);
  return facts(
    hit.type,
    hit.kind === "note" && hit.date,
    hit.card?.changed.length > 0 && `changed ${hit.card.changed.slice(0, MAX_FILES).join(", ")}`,
    tags,
    hit.instead_of && `replaces ${hit.instead_of}`,
    hit.explanation && scoreExplanation(hit),
  );
}

/** Returns the parts of the score, the largest first, such as "meaning 0.52, words 0.20". */
function scoreExplanation(hit) {
  const parts = Object.entries(hit.explanation).filter(([, share]) => Math.abs(share) >= SMALLEST_SHOWN_SHARE);
  parts.sort(([, firstShare], [, secondShare]) => secondShare - firstShare);
  const texts = parts.map(([name, share]) => `${SCORE_PART_NAMES[name] ?? name} ${share.toFixed(2)}`);
  return h("span.why", { title: `The score is ${hit.score.toFixed(2)}` }, texts.join(", "));
}

/** Removes the commonest Markdown, and puts the items of a list on one line. */
function withoutMarkdown(markdown) {
  const pieces = markdown.split(VERBATIM);
  const kept = pieces.filter((_, position) => position % 2 === 1);
  const prose = pieces.filter((_, position) => position % 2 === 0).join(PLACEHOLDER);
  return prose
    .replace(WIKILINK, keepingPlaceholders)
    .replace(MARKDOWN_LINK, keepingPlaceholders)
    .replace(HEADING_OR_FENCE, "")
    .replace(BOLD, "$1")
    .replace(/^- /, "")
    .replaceAll("\n- ", " · ")
    .replaceAll(PLACEHOLDER, () => kept.shift().replace(/^\\/, ""))
    .trim();
}

/** Returns a link's label, or the whole link if a placeholder would be lost with the rest of it. */
function keepingPlaceholders(link, label) {
  return link.replace(label, "").includes(PLACEHOLDER) ? link : label;
}

/** Returns the text in pieces, with each word marked that begins like a word of the query. */
function highlighted(text, query) {
  const words = query.match(QUERY_WORD) ?? [];
  if (words.length === 0) return text;
  const stems = words.slice(0, MAX_HIGHLIGHTED_WORDS).map((word) => word.slice(0, STEM_LENGTH));
  const wordWithStem = new RegExp(`((?<![\\p{L}])(?:${stems.join("|")})[\\p{L}\\p{N}_]*)`, "iu");
  return text.split(wordWithStem).map((piece, position) => {
    // Splitting at a pattern with a group puts the matches at the odd positions.
    const isMatch = position % 2 === 1;
    return isMatch ? h("mark", piece) : piece;
  });
}
