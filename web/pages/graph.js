// The page /graph, which shows all notes or, with ?around=ID, the neighbourhood of one. ../graph.js draws them.

import { get } from "../api.js";
import { counted, h } from "../dom.js";
import { graphView } from "../graph.js";
import { navigate, noteLink, notePath, placeholder } from "../parts.js";

export async function show() {
  const around = new URLSearchParams(location.search).get("around");
  const picture = await get("graph", { around });
  const heading = h("h1", "Graph");
  if (picture.nodes.length === 0) {
    return [heading, placeholder("There are no notes yet.")];
  }
  const openNote = (id) => navigate(notePath(id));
  return [heading, neighbourhoodCaption(picture, around), graphView(picture, openNote)];
}

/** Says which part of the graph is shown. Returns null for the whole graph, which has no centre. */
function neighbourhoodCaption(picture, around) {
  const centre = picture.nodes.find((node) => node.id === picture.centre);
  if (!centre) return null;
  const share = `${picture.nodes.length} of ${counted(picture.total, "note")}`;
  // The server chooses a centre by itself when there are too many notes to show them all.
  const hint = around ? h("a", { href: "/graph" }, "Show all") : "Each note's page leads to its own neighbourhood.";
  return h("p.quiet", `${share}, around `, noteLink(centre), ". ", hint);
}
