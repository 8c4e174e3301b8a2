"""Picks the reverts and the fixes that are worth a note from the latest commits."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cm_core.formats.repository.topic import Topic
from cm_core.text import encoding, naming
from cm_core.text.naming import first_few

# The `git log` whose output `parse` reads. The first options undo what a user's settings may add.
ARGUMENTS = (
    "log",
    "--no-show-signature",
    "--no-notes",
    "--no-color",
    "--no-renames",
    "--encoding=UTF-8",
    "--no-merges",
    "--max-count=2000",
    "--name-only",
    "-z",
    "--format=%x1e%H%x1f%as%x1f%s%x1f%b%x1f",
)
# Every note from the log has this tag.
TAG = "git-log"

_FIELDS = 5
_MOST_REVERTS = 10
_MOST_FIXES = 15
_MOST_FILES_NAMED = 8
# A commit that touches more files is a sweep, and teaches nothing about one of them.
_MOST_FILES_OF_A_FIX = 12
_LEAST_SUBJECT_WORDS = 4
_LEAST_EXPLAINING_WORDS = 8
_LONGEST_EXPLANATION = 900
_SHORT_HASH = 10

_REVERT = re.compile(
    r"(?i)(?:\[[^\]]*\] *|[\w/.-]+: +)?(?:partially )?(?:revert|back ?out|roll ?back|reapply)(?:s|ed)?\b"
)
_QUOTED_SUBJECT = re.compile(r'(?i)(revert|reapply) "(.*)"(?: \(#\d+\))?')
_REVERTED_COMMIT = re.compile(r"(?i)This reverts(?: commit)?\s+([0-9a-f]{7,40})\b[.,]?")
# A subject may begin with a ticket or a component, as in `[PAY-12] cart: Fix ...`.
_FIX = re.compile(
    r"(?i)^(?:\[[^\]]*\] *|[\w/.#()-]+: +|[A-Z]+-\d+ +|(?:Fixed|Refs) #\d+ -- |[^\w\s]+ +){0,3}"
    r"(?:(?:bug|hot)?fix(?:e[sd])?|bug|prevent|avoid|mend|repair|work around|behebe)\b"
    r"|\b(?:(?:fixes|closes) #\d|deadlock|race condition|memory leak|behoben)"
)
_CHORE = re.compile(
    r"(?i)\b(?:typos?|spelling|grammar|wording|lint\w*|whitespace|indentation|docs|docstrings?|documentation|readme"
    r"|changelog|badges?|deps|bump\w*|wip|merge conflicts?|mypy|clippy|flake8|ruff|pre-commit|tippfehler)\b"
)
# These mark a chore too, unless the message explains more. "Fix links" is one, and "Fix links with spaces" may be none.
_PROBABLY_CHORE = re.compile(r"(?i)\b(?:format(?:ting)?|style|comments?|links?|review|version|tests?|ci|warnings?)\b")
_NO_CODE = re.compile(r"(?i)(.*/)?docs?/.*|.*\.(md|rst|txt|lock|png|svg)|(.*/)?(change(s|log)|news|authors)[^/]*")
# Such lines of a message say who was involved, and not why.
_TRAILER = re.compile(
    r"(?im)^[ \t]*(?:[\w-]+-(?:by|id|to|on|url):|cc:|(?:closes|fixes|resolves|refs?|reverts|see):? +\S*#\d+\W*$"
    r"|\(cherry picked from|\W*generated with|-{3,}$).*\n?"
)


@dataclass(frozen=True)
class Commit:
    hash: str
    # The author's day, which a rebase keeps.
    day: str
    subject: str
    body: str
    paths: list[str]

    @property
    def explanation(self) -> str:
        """The body, without what tools have added."""
        text = _TRAILER.sub("", _REVERTED_COMMIT.sub("", self.body))
        return naming.shorten(re.sub(r"\n\s*\n\s*", "\n\n", text).strip(), _LONGEST_EXPLANATION)


def parse(output: bytes) -> list[Commit]:
    """Returns the commits, the latest first."""
    commits = []
    for record in output.decode(errors="replace").split("\x1e"):
        fields = record.split("\x1f")
        if len(fields) != _FIELDS or not re.fullmatch(r"[0-9a-f]{40,64}", fields[0]):
            # Its message has one of our separators.
            continue
        commit_hash, day, subject, body, listed_paths = fields
        paths = [encoding.clean(path.strip("\n")) for path in listed_paths.split("\0") if path.strip("\n")]
        commits.append(Commit(commit_hash, day, encoding.clean(subject), encoding.clean(body), paths))
    return commits


def topics(commits: list[Commit], exists: Callable[[str], bool]) -> list[Topic]:
    """`exists` says whether the repository still has a path. A fix to files that are gone is of no use."""
    reverts, undone_hashes = _reverts_in_force(commits)
    revert_topics = [_revert_topic(commit, reverted) for commit, reverted in reverts if _is_telling_revert(commit)]
    fixes = [commit for commit in commits if commit.hash not in undone_hashes and _is_telling_fix(commit)]
    # Those that say why come first, and otherwise the latest.
    fixes.sort(key=lambda commit: not _is_explained(commit))
    by_key: dict[str, Topic] = {}
    for topic in [*revert_topics[:_MOST_REVERTS], *_fix_topics(fixes, exists)]:
        by_key.setdefault(topic.key, topic)
    return list(by_key.values())


def _reverts_in_force(commits: list[Commit]) -> tuple[list[tuple[Commit, Commit | None]], set[str]]:
    """Returns each revert with what it took back, and the hashes of all commits that have been taken back.

    A revert that was reverted in turn no longer holds, and the commit that brought the change back is no warning.
    """
    reverts = []
    undone_hashes: set[str] = set()
    for position, commit in enumerate(commits):
        if not _is_revert(commit) or commit.hash in undone_hashes:
            continue
        reverted = _reverted_by(commit, commits[position + 1 :])
        if reverted:
            undone_hashes.add(reverted.hash)
        if not _brings_back(commit.subject):
            reverts.append((commit, reverted))
    return reverts, undone_hashes


def _is_revert(commit: Commit) -> bool:
    return bool(_REVERT.match(commit.subject) or _REVERTED_COMMIT.search(commit.body))


def _brings_back(subject: str) -> bool:
    """Git writes `Revert "Revert "x""` or `Reapply "x"` for a second revert. A third takes the change back again."""
    reverts = 0
    while quoted := _QUOTED_SUBJECT.fullmatch(subject):
        reverts += 2 if quoted[1].lower() == "reapply" else 1
        subject = quoted[2]
    return reverts > 0 and reverts % 2 == 0


def _reverted_by(revert: Commit, earlier: list[Commit]) -> Commit | None:
    """After a squash or a rebase, only the subject still fits."""
    named = _REVERTED_COMMIT.search(revert.body)
    quoted = _QUOTED_SUBJECT.fullmatch(revert.subject)
    for commit in earlier:
        if named and commit.hash.startswith(named[1].lower()):
            return commit
    for commit in earlier:
        if quoted and re.sub(r" \(#\d+\)$", "", commit.subject) == re.sub(r" \(#\d+\)$", "", quoted[2]):
            return commit
    return None


def _is_telling_revert(commit: Commit) -> bool:
    return _is_explained(commit) or not all(_NO_CODE.fullmatch(path) for path in commit.paths)


def _is_telling_fix(commit: Commit) -> bool:
    if _is_revert(commit) or not _FIX.search(commit.subject) or len(commit.paths) > _MOST_FILES_OF_A_FIX:
        return False
    if _CHORE.search(commit.subject) or all(_NO_CODE.fullmatch(path) for path in commit.paths):
        return False
    if _is_explained(commit):
        return True
    words = re.findall(r"[^\W\d]{2,}", commit.subject)
    return len(words) >= _LEAST_SUBJECT_WORDS and not _PROBABLY_CHORE.search(commit.subject)


def _is_explained(commit: Commit) -> bool:
    return len(commit.explanation.split()) >= _LEAST_EXPLAINING_WORDS


def _revert_topic(commit: Commit, reverted: Commit | None) -> Topic:
    quoted = _QUOTED_SUBJECT.fullmatch(commit.subject)
    title = f"Reverted: {quoted[2]}" if quoted else commit.subject
    paragraphs = [commit.explanation or "The commit does not say why."]
    facts = f"Commit {commit.hash[:_SHORT_HASH]}"
    if reverted:
        facts += f' reverts {reverted.hash[:_SHORT_HASH]} of {reverted.day}, "{reverted.subject}",'
    paragraphs.append(f"{facts} in {_named(commit.paths)}.")
    if reverted and reverted.explanation:
        paragraphs.append(f"The reverted commit had said: {reverted.explanation}")
    return _topic(commit, title, paragraphs, type="lesson", words="reverts")


def _fix_topics(fixes: list[Commit], exists: Callable[[str], bool]) -> Iterator[Topic]:
    subjects: set[str] = set()
    for commit in fixes:
        paths = [path for path in commit.paths if not _NO_CODE.fullmatch(path) and exists(path)]
        if not paths or commit.subject in subjects:
            continue
        subjects.add(commit.subject)
        facts = f"Commit {commit.hash[:_SHORT_HASH]} in {_named(paths)}."
        yield _topic(commit, commit.subject, [commit.explanation, facts], type="bug", words="fixes")
        if len(subjects) == _MOST_FIXES:
            return


def _topic(commit: Commit, title: str, paragraphs: list[str], *, type: str, words: str) -> Topic:
    return Topic(
        key=f"commit:{commit.day}:{'_'.join(commit.subject.split())}",
        title=title,
        type=type,
        words=f"history log {words}",
        text="\n\n".join(paragraph for paragraph in paragraphs if paragraph),
        relation="part_of",
        source=f"commit {commit.hash[:_SHORT_HASH]}",
        header={"source_date": commit.day},
        tags=(TAG,),
    )


def _named(paths: list[str]) -> str:
    return first_few([f"`{path}`" for path in paths], _MOST_FILES_NAMED) or "no file"
