"""The web page's graph, as one file that loads nothing."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from html import escape

from cm_core.config.home import bundled
from cm_core.formats.exports.contents import Contents
from cm_core.text.markdown import html, links, shown

# Runs after the web page's own modules.
_START_SCRIPT = """
const stored = JSON.parse(document.getElementById("data").textContent);
const reader = document.getElementById("reader");
function open(id) {
  const note = stored.nodes.find((node) => node.id === id);
  reader.querySelector("h2").textContent = note.title;
  reader.querySelector("div").innerHTML = note.html;
  reader.hidden = false;
}
reader.querySelector("button").onclick = () => { reader.hidden = true; };
reader.onclick = (event) => {
  if (event.target.hash?.startsWith("#")) open(event.target.hash.slice(1));
};
document.querySelector("main").append(graphView(stored, open));
"""


def graph(contents: Contents) -> Iterator[str]:
    edges = [{"from": source, "relation": relation, "to": target} for source, relation, target in contents.edges]
    # Unescaped, a note's "</script>" would end the element.
    data = json.dumps({"nodes": _nodes(contents), "edges": edges}).replace("<", "\\u003c")
    script = _script()
    style = bundled("web/style.css").read_text(encoding="utf-8")
    policy = f"default-src 'none'; script-src '{_policy_hash(script)}'; style-src '{_policy_hash(style)}'"
    yield f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{escape(contents.workspace)}</title><style>{style}</style>
<body class="alone"><main class="wide"><h1>{escape(contents.workspace)}</h1></main>
<aside id="reader" class="card" hidden><button>Close</button><h2></h2><div class="prose"></div></aside>
<script type="application/json" id="data">{data}</script><script type="module">{script}</script></body></html>
"""


def _nodes(contents: Contents) -> list[dict[str, object]]:
    # A link may name a note's title or its file. Where both fit, the file wins.
    addresses = {links.fold(note.title): f"#{note.id}" for note in contents.notes}
    for note_id, page in contents.knowledge.items():
        addresses[links.name_of(page.file)] = f"#{note_id}"

    def address_of(target: str) -> str | None:
        return addresses.get(target.rpartition("/")[2])

    nodes = []
    for note in contents.notes:
        topic = contents.topics.get(note.id)
        node: dict[str, object] = {
            "id": note.id,
            "title": note.title,
            "type": note.type,
            "current": note.id in contents.current,
            "topic": topic if topic in contents.knowledge else None,
            "html": html.render(shown.of(note.content), address_of),
        }
        nodes.append(node)
    return nodes


def _script() -> str:
    """The web page's modules as one script, which then needs no imports."""
    modules = [bundled(f"web/{name}.js").read_text(encoding="utf-8") for name in ("dom", "layout", "graph")]
    return re.sub(r"(?m)^import .*\n", "", "".join(modules)) + _START_SCRIPT


def _policy_hash(text: str) -> str:
    """The hash by which a Content-Security-Policy allows this script or style."""
    digest = hashlib.sha256(text.encode()).digest()
    return "sha256-" + base64.b64encode(digest).decode()
