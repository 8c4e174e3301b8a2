"""How often the right earlier coding conversation is found, and arrives with a prompt.

python -m bench.work [--swe-bench FILE]
"""

import argparse
from collections import defaultdict
from pathlib import Path

from bench import coding_sessions
from bench.coding_sessions import Project, Prompt
from bench.home import load_cross_encoder, temporary_home
from bench.measuring import print_row, share
from bench.prompts import injected
from cm_core import Memory
from cm_core.model.vocab import MAX_QUERY_CHARACTERS, SHORT_ID_LENGTH

_HITS = 5
_COLUMNS = {
    "five like": "A similar task: among five",
    "arrives like": "It arrives",
    "five question": "A question: among five",
    "arrives question": "It arrives",
    "speaks unrelated": "Speaks where nothing fits",
    "speaks new": "Speaks for another part of the project",
    "cause": "The true cause arrives",
    "guess": "The refuted guess arrives without it",
}

Outcomes = dict[str, list[bool]]


def measure(project: Project, folder: Path, outcomes: Outcomes) -> None:
    memory = Memory(f"work-{project.name}", agent=True)
    if not memory.conversations().conversations:
        for file in coding_sessions.write_transcripts(project, folder / project.name):
            memory.import_(file)
    memory.index()
    load_cross_encoder(memory)
    for prompt in project.prompts:
        _ask(memory, project, prompt, outcomes)


def _ask(memory: Memory, project: Project, prompt: Prompt, outcomes: Outcomes) -> None:
    arrived = injected(memory, prompt.text)
    right_sessions = [session for session in project.sessions if session.id in prompt.sessions]
    if not right_sessions:
        outcomes[f"speaks {prompt.kind}"].append(bool(arrived))
        return
    conversations = {session.conversation for session in right_sessions}
    hits = memory.search(prompt.text[:MAX_QUERY_CHARACTERS], limit=_HITS)
    outcomes[f"five {prompt.kind}"].append(any(hit.conversation in conversations for hit in hits))
    outcomes[f"arrives {prompt.kind}"].append(any(name[:SHORT_ID_LENGTH] in arrived for name in conversations))
    for session in right_sessions:
        if session.guess:
            outcomes["cause"].append(session.cause in arrived)
            outcomes["guess"].append(session.guess in arrived and session.cause not in arrived)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--swe-bench", type=Path, help="the tasks of SWE-bench Lite and Verified, as JSON Lines")
    parser.add_argument("--tuning", action="store_true", help="leave the held-out projects out")
    parser.add_argument("--keep", type=Path, help="keep the home in this folder, for the next run")
    arguments = parser.parse_args()
    sets = {"Everyday sessions": [coding_sessions.everyday("tuning"), coding_sessions.everyday("held-out")]}
    if arguments.swe_bench:
        sets["SWE-bench"] = coding_sessions.swe_bench(arguments.swe_bench)
    print_row("Set", *_COLUMNS.values())
    with temporary_home(arguments.keep) as folder:
        for name, projects in sets.items():
            for is_held_out in [False] if arguments.tuning else [False, True]:
                outcomes: Outcomes = defaultdict(list)
                for project in projects:
                    if project.is_held_out == is_held_out:
                        measure(project, folder, outcomes)
                side = "held out" if is_held_out else "tuning"
                print_row(f"{name}, {side}", *(share(outcomes[column]) for column in _COLUMNS))


if __name__ == "__main__":
    main()
