"""What the model found, and how much it did."""

from collections import Counter
from dataclasses import dataclass, field

INVARIANTS = {
    "kept": "What was acknowledged is in its own note or that note's history, and in no unrelated note.",
    "forgotten": "What was forgotten is in no file, git object or index, unless the preview listed it as kept.",
    "private": "What is private reaches no agent, provider or export for sharing.",
    "one-file": "No id has two files, unless a person copied one.",
    "ignored": "What was written only into an ignored note never reaches the remote.",
    "answers": "An answer in a review holds on every machine that has heard of it, until it is undone without a trace.",
    "works": "No command or hook crashes, or refuses what it should do.",
}


@dataclass(frozen=True)
class Finding:
    """`rule` says in which way the invariant broke. The `notes` are not used or checked again."""

    invariant: str
    rule: str
    detail: str
    notes: tuple[int, ...] = ()


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    steps: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=dict)
    # Evidence that the checks had something to look at.
    counts: Counter[str] = field(default_factory=Counter)

    def spend(self, name: str, seconds: float) -> None:
        self.seconds[name] = self.seconds.get(name, 0) + seconds

    def print_summary(self, seconds: float) -> None:
        print("\nSteps:", _listed(self.steps))
        whole_seconds = {name: round(spent) for name, spent in self.seconds.items() if spent >= 1}
        print("Seconds:", _listed(Counter(whole_seconds)))
        print("Counts:", _listed(self.counts))
        rules = Counter(f"{finding.invariant}/{finding.rule}" for finding in self.findings)
        print(f"{self.steps.total()} steps in {seconds:.0f} s. Findings: {_listed(rules) or 'none'}.")


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common())
