"""Has two independent judges score the results of the evaluation's queries."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from cm_core.client import protocol
from cm_core.model.errors import BadInput, NotFound, Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.results.eval import Judged
from cm_core.ops import lookup, provider_access
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation, operation
from cm_core.ops.eval import eval_set, queries
from cm_core.ops.eval.eval_set import DEPTH, EvalSet
from cm_core.ops.notes.drafts import Draft
from cm_core.providers.gateway import Passage
from cm_core.store import eval_files
from cm_core.store.change import changing
from cm_core.text import llm_replies, naming
from cm_core.text.privacy.private_spans import without_private

_CHARACTERS, _SPOT_CHECK_ONE_IN, _FAILURES_IN_A_ROW, _QUERIES_A_COMMIT, _MOST_TEXTS = 800, 20, 3, 25, 50


@operation
def eval_judge(caller: Caller) -> Judged:
    """Score the first five results of each query, where that is still to do. A failed call leaves no score."""
    known = eval_set.for_people(caller)
    if not known.queries:
        raise BadInput("There are no queries yet. Draw some with cm eval sample.")
    session = _Session(known)
    for done, query in enumerate(known.reviewed):
        caller.report(Progress("Judging", done, len(known.queries)))
        session.score(query.id, query.text, provider_access.passages(caller, known.hits(query, DEPTH), _CHARACTERS))
        if len(session.unsaved) >= _QUERIES_A_COMMIT:
            session.save()
    return session.result({})


@internal_operation
def judge_texts(caller: Caller, query_id: str, query: str, texts: Mapping[str, str]) -> Judged:
    """Score texts that the caller has retrieved, by id. They count towards kappa, and the query joins no set."""
    draft, known = Draft(caller.today), EvalSet(caller)
    if not eval_files.NAME.fullmatch(draft.text(query_id)):
        raise BadInput("A query's id has 1 to 100 letters, digits, hyphens and underscores.")
    if not (text := draft.text(without_private(query)).strip()) or not 0 < len(texts) <= _MOST_TEXTS:
        raise BadInput(f"Give a query, and 1 to {_MOST_TEXTS} texts.")
    if query_id in known.queries and known.queries[query_id].text != text:
        raise BadInput(f"{query_id} is another query already. Use a new id.")
    session = _Session(known)
    if query_id not in known.queries:
        queries.store(known, [{"id": query_id, "text": text, "split": eval_set.UNREVIEWED}])
    passages = [
        Passage(
            draft.text(name)[:400],
            naming.shorten(draft.text(without_private(content)), 4000),
            _is_private(caller, name),
        )
        for name, content in texts.items()
    ]
    session.score(query_id, text, passages)
    return session.result({each.id: known.scores(query_id, each.id) for each in passages})


@dataclass
class _Session:
    known: EvalSet
    judged: int = 0
    unsaved: set[str] = field(default_factory=set)
    failures: dict[str, int] = field(default_factory=lambda: {"a": 0, "b": 0})
    warnings: dict[Notice, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        first, second = (name.lower().rpartition("/")[2].removesuffix(":latest") for name in self.known.judges)
        # claude-haiku-4-5-20251001 is claude-haiku-4-5.
        if first == second or first.startswith(f"{second}-2") or second.startswith(f"{first}-2"):
            raise BadInput(f"Both judges are {first}, so they are not independent. Set another model in [judge_b].")
        home, name = self.known.caller.home, self.known.workspace.name
        self._gateways = {which: provider_access.gateway(home, name, f"judge_{which}") for which in "ab"}

    def score(self, query_id: str, query: str, passages: list[Passage]) -> None:
        known, scored = self.known, set()
        for which, model in zip("ab", known.judges, strict=True):
            due = [each for each in passages if model not in known.scores(query_id, each.id)]
            if which == "b" and known.mode == "single":
                due = [each for each in due if _is_spot_check(query_id, each.id)]
            for name, score in self._ask(which, query, due).items():
                entry = known.judgements.setdefault(query_id, {}).setdefault(name, {"scores": {}})
                entry["scores"][model] = round(score, 4)
                entry |= {"at": datetime.now(UTC).isoformat(), "alone": known.mode == "single"}
                self.unsaved.add(query_id)
                scored.add(name)
        self.judged += len(scored)
        known.renew()

    def save(self) -> None:
        if self.unsaved:
            with changing(self.known.workspace, self.known.caller.client) as change:
                for name in self.unsaved:
                    eval_files.write(
                        change,
                        "judgements",
                        name,
                        eval_files.read(change, "judgements", name) | self.known.judgements[name],
                    )
                change.message = f"Judge the results of {len(self.unsaved)} of the evaluation's queries"
            self.unsaved.clear()

    def result(self, scores: dict[str, dict[str, float]]) -> Judged:
        self.save()
        warnings = [*self.warnings, *{w: None for each in self._gateways.values() if each for w in each.warnings}]
        return Judged(**vars(self.known.agreement()), judged=self.judged, scores=scores, warnings=warnings)

    def _ask(self, which: str, query: str, passages: list[Passage]) -> dict[str, float]:
        if (gateway := self._gateways[which]) and any(each.private for each in passages):
            self.warnings[Notice(Code.PRIVATE_NOTES_NOT_JUDGED)] = None
            passages = [each for each in passages if not each.private]
        if not passages or self.failures[which] >= _FAILURES_IN_A_ROW:
            return {}
        try:
            if gateway:
                rated = llm_replies.objects(gateway.chat("judge", "scores", {"query": query}, passages)["scores"])
                by_number = {str(each.get("passage")): llm_replies.number(each.get("score"), 0, 1) for each in rated}
                scores = [by_number.get(str(number + 1)) for number in range(len(passages))]
            else:
                texts, model = [each.text for each in passages], self.known.judges[which == "b"]
                scores = [*self.known.caller.daemon.call(protocol.judge(model=model, query=query, passages=texts))]
        except Unavailable as error:
            self.failures[which] += 1
            self.warnings[Notice(Code.JUDGE_FAILED, reason=reason(error))] = None
            return {}
        self.failures[which] = 0
        if None in scores:
            self.warnings[Notice(Code.JUDGE_GAVE_NO_SCORE)] = None
        return {each.id: score for each, score in zip(passages, scores, strict=True) if score is not None}


def _is_spot_check(query_id: str, result: str) -> bool:
    """The same in every run."""
    return int.from_bytes(hashlib.sha256(f"{query_id} {result}".encode()).digest()[:4]) % _SPOT_CHECK_ONE_IN == 0


def _is_private(caller: Caller, note_id: str) -> bool:
    try:
        return lookup.find(caller.as_owner(), note_id)[1].note.private
    except NotFound:
        return False
