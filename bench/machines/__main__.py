"""Mixes commands and hand work on three machines with one remote, and checks that no text goes astray.

python -m bench.machines [--steps 5000] [--seeds 1,2,3] [--code DIR]

Every sentence carries a canary, a word that stands nowhere else. The seed fixes the steps, as far as the notes'
random ids allow. The exit status is 1 if anything was found.
"""

import argparse
import os
import sys
import time
from pathlib import Path

from bench.machines.findings import INVARIANTS, Report


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=5000, help="in all, shared among the seeds")
    parser.add_argument("--seeds", default="1,2,3")
    parser.add_argument("--code", type=Path, help="another checkout of the product")
    parser.add_argument("--check", default=",".join(INVARIANTS), help="default: %(default)s")
    parser.add_argument("--round-steps", type=int, default=125, help="fresh homes after this many steps")
    parser.add_argument("--round", type=int, help="play only this round of each seed")
    parser.add_argument("--index-every", type=int, default=7, help="one round in so many has a daemon; 0 for none")
    parser.add_argument("--stop", action="store_true", help="stop at the first finding")
    parser.add_argument("--keep", type=Path, help="copy the folders of a round with a finding to this folder")
    arguments = parser.parse_args()
    if not set(arguments.check.split(",")) <= set(INVARIANTS):
        parser.error(f"--check takes some of {', '.join(INVARIANTS)}")
    if arguments.code and not (arguments.code / "cm_core").is_dir():
        parser.error(f"{arguments.code} is no checkout of the product")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    if arguments.code:
        code = str(arguments.code.resolve())
        sys.path.insert(0, code)
        os.environ["PYTHONPATH"] = code
    # Only now is it settled which cm_core this imports.
    from bench.machines import rounds

    options = rounds.Options(
        checks=frozenset(arguments.check.split(",")),
        stops_early=arguments.stop,
        keep=arguments.keep.resolve() if arguments.keep else None,
    )
    seeds = [int(seed) for seed in arguments.seeds.split(",")]
    planned = rounds.plan(arguments.steps, seeds, arguments.round_steps, arguments.index_every)
    chosen = [plan for plan in planned if arguments.round in (None, plan.number)]
    began = time.monotonic()
    report = Report()
    rounds.play_all(chosen, options, report)
    report.print_summary(time.monotonic() - began)
    sys.exit(1 if report.findings else 0)


if __name__ == "__main__":
    main()
