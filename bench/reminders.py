"""Do rules arrive with the tool calls and prompts that they concern, and only with those? python -m bench.reminders

Each rule in `reminder_sets/` has calls that it concerns, innocent calls that look related, and a prompt that it
concerns. A call is a command, `edit PATH`, or `edit PATH :: NEW TEXT`. All of it is model-labelled, and a third of the
rules are held out. It needs no daemon, so the prompts are matched by their words alone.
"""

import argparse
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from bench.measuring import print_row
from cm_core.text.rules import subjects, triggers
from cm_core.text.rules.calls import Call

SETS = Path(__file__).parent / "reminder_sets"
CONCERNED = "Calls that a rule concerns"
INNOCENT = "Innocent calls that look related"
EVERYDAY = "Everyday calls, with each rule"
PROMPTS = "Prompts that a rule concerns"
EVERYDAY_PROMPTS = "Everyday prompts, with each rule"


@dataclass(frozen=True)
class Outcome:
    rule: str
    case: str
    has_arrived: bool


def measure(split: str) -> dict[str, list[Outcome]]:
    """The outcomes for the rules of `tuning` or `held-out`, by the kind of case."""
    everyday = tomllib.loads((SETS / "everyday.toml").read_text())
    outcomes: dict[str, list[Outcome]] = defaultdict(list)
    for rule in tomllib.loads((SETS / f"{split}.toml").read_text())["rules"]:
        text = rule["text"]
        patterns = triggers.of_rule(text).concerned
        for kind, cases in (
            (CONCERNED, rule["concerned"]),
            (INNOCENT, rule["innocent"]),
            (EVERYDAY, everyday["calls"]),
        ):
            outcomes[kind] += [Outcome(text, case, _call(case).matches_any(patterns)) for case in cases]
        rule_subjects = subjects.of_rule(text)
        for kind, prompts in ((PROMPTS, [rule["prompt"]]), (EVERYDAY_PROMPTS, everyday["prompts"])):
            for prompt in prompts:
                closeness = subjects.closeness(rule_subjects, subjects.of_prompt(prompt))
                outcomes[kind].append(Outcome(text, prompt, closeness > 0))
    return outcomes


def _call(case: str) -> Call:
    if not case.startswith("edit "):
        return Call("Bash", {"command": case}, folder="/shop", project="/shop")
    path, _, new_text = case.removeprefix("edit ").partition(" :: ")
    return Call("Edit", {"file_path": f"/shop/{path}", "new_string": new_text}, folder="/shop", project="/shop")


def _share(outcomes: list[Outcome]) -> str:
    arrived = [outcome for outcome in outcomes if outcome.has_arrived]
    return f"{len(arrived)} of {len(outcomes):,} ({len(arrived) / len(outcomes):.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true", help="list the mistakes on the tuning rules instead")
    tuning = measure("tuning")
    if parser.parse_args().mistakes:
        for kind, outcomes in tuning.items():
            for outcome in outcomes:
                if outcome.has_arrived != (kind in (CONCERNED, PROMPTS)):
                    print_row(kind, outcome.rule, outcome.case)
        return
    held_out = measure("held-out")
    print_row("The rule arrives", "Tuning", "Held out")
    for kind, outcomes in tuning.items():
        print_row(kind, _share(outcomes), _share(held_out[kind]))


if __name__ == "__main__":
    main()
