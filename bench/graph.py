"""How the graph's operations grow from a hub with 1,000 edges to one with 10,000: python -m bench.graph"""

import json
import time
from collections.abc import Callable
from pathlib import Path

from bench.home import temporary_home
from cm_core import Memory


def timings(edges: int) -> dict[str, float]:
    """The seconds that each operation takes around a hub with this many spokes.

    Every spoke points at the hub and at the next spoke, so the graph is also one long cycle.
    """
    memory = Memory(f"hub{edges}")
    folder = Path(memory.init().path)
    (folder / "relations").mkdir()
    (folder / "hub.md").write_text("---\nid: hub\n---\nThe hub")
    (folder / "other.md").write_text("---\nid: other\n---\nAnother note")
    for number in range(edges):
        (folder / f"n{number}.md").write_text(f"---\nid: n{number}\n---\nSpoke {number}")
        next_spoke = f"n{(number + 1) % edges}"
        relations = [{"relation": "part_of", "to": "hub"}, {"relation": "precedes", "to": next_spoke}]
        (folder / f"relations/n{number}.json").write_text(json.dumps(relations))
    memory.init()
    work: dict[str, Callable[[], object]] = {
        "neighbors": lambda: memory.neighbors("hub"),
        "neighbors --depth 6": lambda: memory.neighbors("n0", depth=6),
        "path": lambda: memory.path("n0", f"n{edges // 2}"),
        "get": lambda: memory.get("hub"),
        "relate": lambda: memory.relate("hub", "documents", "n1"),
        # The hub's edges move to the other note, so that there are as many again to delete.
        "merge": lambda: memory.merge("other", "hub"),
        "delete": lambda: memory.delete("other"),
    }
    seconds = {}
    for name, run in work.items():
        began = time.perf_counter()
        run()
        seconds[name] = time.perf_counter() - began
    return seconds


def main() -> None:
    with temporary_home():
        small = timings(1_000)
        large = timings(10_000)
    print("| Operation | Seconds at 10,000 | Against 1,000 |")
    for name in small:
        print(f"| {name} | {large[name]:.2f} | {large[name] / small[name]:.1f} |")


if __name__ == "__main__":
    main()
