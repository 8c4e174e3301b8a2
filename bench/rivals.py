"""Whether a correction wins when nobody announces it: python -m bench.rivals DATA [SET ...]"""

import argparse
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bench import changed_facts
from bench.changed_facts import CHANGE, DUPLICATE, LOOK_ALIKE, Chats, Notes
from bench.home import import_messages, load_cross_encoder, temporary_home
from bench.measuring import print_row, share
from bench.prompts import injected
from cm_core import Memory

_SETS = ("notes", "talks", "memora", "in-passing")
_HITS = 5
_QUOTED_CONVERSATION = re.compile(r"^- \[([^#\]]+)#", re.MULTILINE)

# For each measure, whether it held in each case.
Outcomes = dict[str, list[bool]]


def measure_notes(notes: Notes) -> Outcomes:
    """Saves all earlier notes and then all later ones, as they would come: with no dates, and no `supersedes`."""
    memory = Memory(notes.name)
    earlier_ids = [memory.add(pair.earlier).id for pair in notes.pairs]
    memory.index()
    load_cross_encoder(memory)
    later = [memory.add(pair.later) for pair in notes.pairs]
    items = memory.review().items
    listed_rivals = [set(item.ids) for item in items if item.kind == "rival"]
    listed_duplicates = [set(item.ids) for item in items if item.kind == "duplicate"]

    outcomes: Outcomes = defaultdict(list)
    ids_by_kind = defaultdict(list)
    for pair, earlier_id, added in zip(notes.pairs, earlier_ids, later, strict=True):
        ids = {earlier_id, added.id}
        ids_by_kind[pair.kind].append(ids)
        if pair.kind == DUPLICATE:
            outcomes["review: duplicates listed"].append(ids in listed_duplicates)
            continue
        hit_ids = [hit.id for hit in memory.search(pair.question, limit=_HITS)]
        if pair.kind == LOOK_ALIKE:
            outcomes["look-alikes: the right one is first"].append(hit_ids[:1] == [earlier_id])
            outcomes["look-alikes: the save names a rival"].append(bool(added.rivals))
            continue
        is_named = any(rival.id == earlier_id for rival in added.rivals)
        for label in ("changes", f"changes, {pair.how}"):
            outcomes[f"{label}: the later is first"].append(hit_ids[:1] == [added.id])
            outcomes[f"{label}: the save names the earlier"].append(is_named)
        outcomes["review: changes listed"].append(ids in listed_rivals)
    outcomes["review: listed rivals that are none"] = [ids not in ids_by_kind[CHANGE] for ids in listed_rivals]
    outcomes["review: listed duplicates that are none"] = [
        ids not in ids_by_kind[DUPLICATE] for ids in listed_duplicates
    ]
    return outcomes


def measure_chats(chats: Chats) -> Outcomes:
    """A hit counts for the conversation that it is from."""
    memory = Memory(chats.name, agent=True)
    import_messages(memory, chats.messages)
    memory.index()
    load_cross_encoder(memory)
    outcomes: Outcomes = defaultdict(list)
    for value in chats.values:
        found = [hit.conversation for hit in memory.search(value.question, kind="message", limit=_HITS)]
        concerned = [name for name in found if name == value.right or name in value.wrong]
        is_ahead = concerned[:1] == [value.right]
        if value.kind == LOOK_ALIKE:
            outcomes["look-alikes: the right one is ahead"].append(is_ahead)
            continue
        quoted = set(_QUOTED_CONVERSATION.findall(injected(memory, value.question)))
        outcomes["the latest is ahead of the earlier ones"].append(is_ahead)
        outcomes["the latest is among five hits"].append(value.right in found)
        outcomes["the hook gives the latest"].append(value.right in quoted)
        outcomes["the hook gives an earlier one alone"].append(value.right not in quoted and bool(quoted & value.wrong))
    return outcomes


def _print_set(name: str, workspaces: Sequence[Notes | Chats]) -> None:
    tuning: Outcomes = defaultdict(list)
    held_out: Outcomes = defaultdict(list)
    for workspace in workspaces:
        outcomes = measure_notes(workspace) if isinstance(workspace, Notes) else measure_chats(workspace)
        side = held_out if workspace.is_held_out else tuning
        for measure, cases in outcomes.items():
            side[measure] += cases
    for measure in sorted(tuning):
        columns = (tuning[measure], held_out[measure], tuning[measure] + held_out[measure])
        print_row(f"{name}: {measure}", *[share(cases) for cases in columns])


def _read(name: str, data: Path) -> Sequence[Notes | Chats]:
    if name == "notes":
        return changed_facts.notes()
    if name == "talks":
        return changed_facts.talks()
    people = changed_facts.memora(data / "memora")
    return people if name == "memora" else [changed_facts.in_passing(person) for person in people]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with memora/")
    parser.add_argument("sets", nargs="*", help=f"default: {' '.join(_SETS)}")
    parser.add_argument("--tuning", action="store_true", help="leave the held-out workspaces out")
    parser.add_argument("--keep", type=Path, help="keep the home in this folder. The set of notes needs a new one")
    arguments = parser.parse_args()
    for name in arguments.sets:
        if name not in _SETS:
            parser.error(f"There is no set {name}.")
    print_row("Measure", "Tuning", "Held out", "All")
    with temporary_home(arguments.keep):
        for name in arguments.sets or _SETS:
            workspaces = _read(name, arguments.data)
            if arguments.tuning:
                workspaces = [workspace for workspace in workspaces if not workspace.is_held_out]
            _print_set(name, workspaces)


if __name__ == "__main__":
    main()
