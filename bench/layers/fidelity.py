"""How often a wrong insight is warned of, and how often a right one.

python -m bench.layers.fidelity [--held-out] [--without-model]
"""

import argparse
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.home import import_messages, temporary_home
from bench.measuring import print_row, share
from cm_core import Memory
from cm_core.model.results.notes import FullNote

_SETS = Path(__file__).with_name("fidelity_sets")
_FAITHFUL = "faithful"
_FAULTS = ("number", "subject", "negation", "cause", "guess")
_FAULTY_SENTENCE = re.compile("«(.*)»")


@dataclass(frozen=True)
class Insight:
    id: str
    kind: str
    language: str
    # Of an unfaithful one, the sentence that has the fault.
    sentence: str
    warnings_on_saving: list[str]


def save_case(memory: Memory, name: str, case: dict[str, Any]) -> list[Insight]:
    source_ids = [memory.add(text).id for text in case.get("notes", ())]
    messages = []
    for number, line in enumerate(case.get("messages", ())):
        speaker, _, text = line.partition(": ")
        messages.append({"conversation": name, "id": str(number), "speaker": speaker, "text": text})
        source_ids.append(f"{name}#{number}")
    if messages:
        import_messages(memory, messages)

    insights = []
    for kind in (_FAITHFUL, *_FAULTS):
        for marked in case.get(kind, ()):
            faulty = _FAULTY_SENTENCE.search(marked)
            added = memory.insight(_FAULTY_SENTENCE.sub(r"\1", marked), source_ids)
            warnings = [str(warning) for warning in added.warnings if warning.startswith("Fidelity")]
            insights.append(Insight(added.id, kind, case["language"], faulty[1] if faulty else marked, warnings))
    return insights


def print_results(memory: Memory, label: str, insights: list[Insight]) -> None:
    on_saving, in_all, named = [], [], []
    for insight in insights:
        note = memory.get(insight.id)
        assert isinstance(note, FullNote)
        warnings = insight.warnings_on_saving + note.unsupported
        on_saving.append(bool(insight.warnings_on_saving))
        in_all.append(bool(warnings))
        named.append(any(insight.sentence.rstrip(".")[:60] in warning for warning in warnings))
    is_faithful = insights[0].kind == _FAITHFUL
    print_row(label, share(on_saving), share(in_all), "" if is_faithful else share(named))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="for the final figures only")
    parser.add_argument("--without-model", action="store_true", help="as where the NLI model is missing")
    arguments = parser.parse_args()
    cases = []
    for file in sorted(_SETS.glob("held-out*.toml" if arguments.held_out else "tuning*.toml")):
        cases += tomllib.loads(file.read_text(encoding="utf-8"))["case"]

    with temporary_home() as folder:
        if arguments.without_model:
            (folder / "home").mkdir()
            (folder / "home/config.toml").write_text("[fidelity]\nuse_model = false\n")
        memory = Memory("fidelity")
        memory.start_daemon()
        insights = []
        for number, case in enumerate(cases):
            insights += save_case(memory, f"case-{number}", case)
        for warning in memory.index().warnings:
            print(warning)

        faithful = [insight for insight in insights if insight.kind == _FAITHFUL]
        unfaithful = [insight for insight in insights if insight.kind != _FAITHFUL]
        print_row("Insights", "Warned of on saving", "Warned of in all", "The faulty sentence is named")
        for label, members in (("Faithful", faithful), ("Unfaithful", unfaithful)):
            print_results(memory, label, members)
            for language in ("de", "en"):
                print_results(memory, f"{label}, {language}", [one for one in members if one.language == language])
        for fault in _FAULTS:
            print_results(memory, fault, [insight for insight in unfaithful if insight.kind == fault])


if __name__ == "__main__":
    main()
