"""The web page's graph, as one file that loads nothing."""

import base64
import hashlib
import json
import re
from collections.abc import Iterator
from html import escape

from cm_core.config.home import bundled
from cm_core.formats.exports.contents import Contents
from cm_core.text.markdown import html, links

_START = """
const stored = JSON.parse(document.getElementById("data").textContent);
const reader = document.getElementById("reader");
function open(id) {
  const note = stored.nodes.find((each) => each.id === id);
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
    notes = {name: page.note for name, page in contents.knowledge.items()}
    by_name = {links.name_of(contents.knowledge[name].file): f"#{name}" for name in notes}
    by_name = {links.fold(note.title): f"#{name}" for name, note in notes.items()} | by_name
    nodes = [
        {"id": n.id, "title": n.title, "type": n.type, "current": n.id in contents.current}
        | {"topic": topic if (topic := contents.topics.get(n.id)) in notes else None}
        | {"html": html.render(n.content, lambda target: by_name.get(target.rpartition("/")[2]))}
        for n in notes.values()
    ]
    edges = [{"from": one, "relation": name, "to": other} for one, name, other in contents.edges]
    data = json.dumps({"nodes": nodes, "edges": edges}).replace("<", "\\u003c")
    modules = (bundled(f"web/{name}.js").read_text(encoding="utf-8") for name in ("dom", "layout", "graph"))
    script = re.sub(r"(?m)^import .*\n", "", "".join(modules)) + _START
    style = bundled("web/style.css").read_text(encoding="utf-8")
    policy = f"default-src 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'"
    yield f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{escape(contents.workspace)}</title><style>{style}</style>
<body class="alone"><main class="wide"><h1>{escape(contents.workspace)}</h1></main>
<aside id="reader" class="card" hidden><button>Close</button><h2></h2><div class="prose"></div></aside>
<script type="application/json" id="data">{data}</script><script type="module">{script}</script></body></html>
"""


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
