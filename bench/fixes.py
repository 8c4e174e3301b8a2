"""How often an error is recognised when it comes again, and a look-alike is not: python -m bench.fixes

The sets are in `fix_sets/`. A model wrote them, and the same model wrote the code that they measure.

- `printed.jsonl` is what real programs printed for small model-written mistakes, with the folders' names replaced.
  It was used for tuning.
- `tuning.toml` and `held-out.toml` imitate more programs. An `output` is filled in three times: with the first of
  `what`, then with the same under other paths, lines, ids, times and counts, and last with the second of `what`.
"""

import argparse
import json
import tomllib
from dataclasses import dataclass
from pathlib import Path
from string import Template

from bench.measuring import print_row
from cm_core.text.work import errors, fingerprints
from cm_core.text.work.words import words_in

SETS = Path(__file__).parent / "fix_sets"

_FIRST_RUN = {
    "dir": "/home/ada/shop",
    "file": "orders",
    "line": "42",
    "count": "3",
    "seconds": "0.31",
    "time": "09:14:07",
    "hash": "4f9a1c07be",
    "uuid": "0b9c6f1e-52d3-4a77-9c1e-7d1f3a5b8e20",
}
_LATER_RUN = {
    "dir": "/Users/bo/work/store",
    "file": "billing",
    "line": "187",
    "count": "12",
    "seconds": "14.02",
    "time": "17:55:31",
    "hash": "d27e880a3c",
    "uuid": "e4a1d0c2-9b7f-4c35-8a60-12f9be73c4d1",
}


@dataclass(frozen=True)
class Case:
    """Three outputs: an error, the same again, and another that looks like it."""

    name: str
    first: str
    again: str
    unlike: str


def cases_of(split: str) -> list[Case]:
    if split == "printed":
        return [Case(**json.loads(line)) for line in (SETS / "printed.jsonl").read_text().splitlines()]
    cases = []
    for error in tomllib.loads((SETS / f"{split}.toml").read_text())["errors"]:
        output = Template(f"Exit code 1\n{error['output']}")
        same, other = error["what"]
        first = output.substitute(_FIRST_RUN, what=same)
        again = output.substitute(_LATER_RUN, what=same)
        cases.append(Case(error["name"], first, again, output.substitute(_FIRST_RUN, what=other)))
    return cases


def vague_outputs(split: str) -> list[str]:
    if split == "printed":
        return []
    return list(tomllib.loads((SETS / f"{split}.toml").read_text())["vague"])


def is_recognised(earlier: str, later: str) -> bool:
    """Takes the hook's two steps: the look-up by words, and the comparison."""
    known = fingerprints.of_error(errors.telling_lines(earlier))
    words = words_in(later)
    if not any(words.issuperset(fingerprint.needed_words()) for fingerprint in known):
        return False
    return fingerprints.are_same(known, fingerprints.of_error(errors.telling_lines(later)))


def _measure(split: str, *, lists_mistakes: bool) -> None:
    cases = cases_of(split)
    missed = [case.name for case in cases if not is_recognised(case.first, case.again)]
    confused = [case.name for case in cases if is_recognised(case.first, case.unlike)]
    crossed = []
    for case in cases:
        crossed += [other.name for other in cases if other != case and is_recognised(case.first, other.again)]
    vague = vague_outputs(split)
    matched = [output for output in vague if is_recognised(output, output)]
    print_row(
        split,
        f"{len(cases) - len(missed)} of {len(cases)}",
        f"{len(confused)} of {len(cases)}",
        f"{len(crossed)} of {len(cases) * (len(cases) - 1)}",
        f"{len(matched)} of {len(vague)}",
    )
    if lists_mistakes:
        print(f"Missed: {missed}\nConfused: {confused + crossed}\nVague: {matched}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="leave out the held-out set, and list the mistakes")
    arguments = parser.parse_args()
    print_row("Set", "Repeats recognised", "Look-alikes matched", "Other errors matched", "Vague outputs matched")
    for split in ("printed", "tuning"):
        _measure(split, lists_mistakes=arguments.tuning)
    if not arguments.tuning:
        _measure("held-out", lists_mistakes=False)


if __name__ == "__main__":
    main()
