"""Reads the data sets into one shape. The public ones are not part of this repository."""

import hashlib
import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from bench import ci_logs

# LoCoMo's questions of this category have no answer in the conversation.
_UNANSWERABLE = 5
_TECHNICAL = Path(__file__).with_name("technical")
# One in this many repeated bug reports is held out.
_HELD_OUT_ONE_IN = 3


@dataclass(frozen=True)
class Question:
    text: str
    # The names of the texts that hold the answer.
    evidence: frozenset[str]
    kind: str = ""
    # A held-out question is for the final figures, and is never used for tuning.
    is_held_out: bool = False
    # Whether it is one of the technical set's first 100 queries, which are reported apart.
    is_first: bool = False


@dataclass(frozen=True)
class Collection:
    """Texts by name, for one workspace, and the questions about them."""

    name: str
    texts: dict[str, str]
    questions: list[Question]
    messages: Sequence[dict[str, str]] = ()
    # Prompts for which no text is of use. Their evidence is empty.
    unanswerable: Sequence[Question] = ()

    def for_tuning(self) -> "Collection":
        """The same texts, without the held-out questions."""
        return replace(
            self,
            questions=[question for question in self.questions if not question.is_held_out],
            unanswerable=[question for question in self.unanswerable if not question.is_held_out],
        )


def locomo(folder: Path) -> list[dict[str, Any]]:
    """LoCoMo (Maharana et al., 2024), from the published locomo10.json or from conversations.json."""
    if (folder / "conversations.json").exists():
        return list(json.loads((folder / "conversations.json").read_bytes()))
    return [_from_published(sample) for sample in json.loads((folder / "locomo10.json").read_bytes())]


def locomo_notes(folder: Path) -> list[Collection]:
    """A workspace for each conversation, and a note for each session."""
    collections = []
    for conversation in locomo(folder):
        texts = {}
        session_of: dict[str, str] = {}
        for session in conversation["sessions"]:
            name = str(session["session"])
            lines = [f"{turn['speaker']}: {_text_of(turn)}" for turn in session["turns"]]
            texts[name] = f"Date: {session['date']}\n\n" + "\n".join(lines)
            session_of |= {turn["id"]: name for turn in session["turns"]}
        collections.append(Collection(conversation["name"], texts, _questions(conversation, session_of)))
    return collections


def locomo_messages(folder: Path) -> list[Collection]:
    """A workspace for each conversation, with each session as a conversation of ours."""
    collections = []
    for conversation in locomo(folder):
        messages = []
        for session in conversation["sessions"]:
            messages += [_message(session, turn) for turn in session["turns"]]
        questions = _questions(conversation, {message["id"]: message["id"] for message in messages})
        collections.append(Collection(f"{conversation['name']}-messages", {}, questions, messages))
    return collections


def xquad(folder: Path, asked_in: str, written_in: str) -> Collection:
    """XQuAD (Artetxe et al., 2020): an untitled note for each paragraph. The two languages are "de" or "en"."""
    paragraphs = _read_xquad(folder, written_in)["paragraphs"]
    texts = {str(paragraph["id"]): paragraph["text"] for paragraph in paragraphs}
    questions = []
    for question in _read_xquad(folder, asked_in)["questions"]:
        questions.append(Question(question["question"], frozenset([str(question["paragraph"])])))
    return Collection(f"xquad-{written_in}", texts, questions)


def xquad_articles(folder: Path) -> dict[str, str]:
    """The article of each paragraph."""
    paragraphs = _read_xquad(folder, "en")["paragraphs"]
    return {str(paragraph["id"]): str(paragraph["article"]) for paragraph in paragraphs}


def technical() -> Collection:
    """Notes and queries such as developers write. They are model-labelled: see technical/README.md."""
    texts: dict[str, str] = {}
    for file in sorted(_TECHNICAL.glob("notes-*.toml")):
        texts |= _read_toml(file)["notes"]
    frames = {name: ci_logs.Frame(**fields) for name, fields in _read_toml(_TECHNICAL / "frames.toml").items()}
    questions = []
    for file in sorted(_TECHNICAL.glob("tuning-*.toml")) + sorted(_TECHNICAL.glob("held-out-*.toml")):
        for query in _read_toml(file)["queries"]:
            question = Question(
                _query_text(query, frames),
                frozenset(query["answers"]),
                kind=query["kind"],
                is_held_out=file.stem.startswith("held-out"),
                is_first=file.stem == "tuning-first",
            )
            questions.append(question)
    answerable = [question for question in questions if question.evidence]
    unanswerable = [question for question in questions if not question.evidence]
    return Collection("technical", texts, answerable, unanswerable=unanswerable)


def gitbugs(folder: Path) -> Collection:
    """SeaMonkey's bug reports in GitBugs (Patil, 2025, CC BY 4.0), from seamonkey.json.

    Each later report of a known bug is asked twice: as its "title" alone, and as the whole "report". The answer is the
    earlier report, by the tracker's own duplicate marks.
    """
    stored = json.loads((folder / "seamonkey.json").read_bytes())
    questions = []
    for repeat in stored["repeats"]:
        earlier_id = repeat["repeats"]
        report = repeat["text"].removeprefix("# ")
        title = report.partition("\n")[0]
        # This goes by the earlier report's id, so that all repeats of one bug are on one side.
        digest = hashlib.sha256(earlier_id.encode()).hexdigest()
        is_held_out = int(digest, 16) % _HELD_OUT_ONE_IN == 0
        questions.append(Question(title, frozenset([earlier_id]), "title", is_held_out))
        questions.append(Question(report, frozenset([earlier_id]), "report", is_held_out))
    return Collection("seamonkey", stored["reports"], questions)


def groups(questions: Sequence[Question]) -> dict[str, list[Question]]:
    """Sorts questions into the rows of a table, by label: by kind, and by whether they are held out."""
    sides = {
        "tuning": [question for question in questions if not question.is_held_out],
        "held out": [question for question in questions if question.is_held_out],
    }
    if all(sides.values()):
        sides["all"] = list(questions)
    kinds = sorted({question.kind for question in questions if not question.is_first})
    rows = {"the first 100": [question for question in questions if question.is_first]}
    for side, members in sides.items():
        for kind in kinds:
            of_kind = [question for question in members if question.kind == kind]
            rows[f"{side}, {kind}"] = [question for question in of_kind if not question.is_first]
        rows[side] = members
    return {label: members for label, members in rows.items() if members}


def _read_toml(file: Path) -> dict[str, Any]:
    return tomllib.loads(file.read_text(encoding="utf-8"))


def _query_text(query: dict[str, Any], frames: dict[str, ci_logs.Frame]) -> str:
    """The query as it is asked. A log is put into its frame, between the user's own words."""
    if "frame" not in query:
        return str(query["text"])
    log = ci_logs.build(frames[query["frame"]], query["text"], query["characters"])
    parts = [query.get("before"), log, query.get("after")]
    return "\n\n".join(part for part in parts if part)


def _read_xquad(folder: Path, language: str) -> Any:
    return json.loads((folder / f"{language}.json").read_bytes())


def _message(session: dict[str, Any], turn: dict[str, Any]) -> dict[str, str]:
    return {
        "conversation": f"session-{session['session']}",
        "id": turn["id"],
        "speaker": turn["speaker"],
        "text": _text_of(turn),
        "at": datetime.strptime(session["date"], "%I:%M %p on %d %B, %Y").isoformat(),
    }


def _text_of(turn: dict[str, Any]) -> str:
    if turn.get("image"):
        return f"{turn['text']} [image: {turn['image']}]"
    return str(turn["text"])


def _questions(conversation: dict[str, Any], name_of: dict[str, str]) -> list[Question]:
    """The questions that name some evidence. `name_of` gives the text or message that holds each turn."""
    questions = []
    for question in conversation["questions"]:
        evidence = frozenset(name_of[turn] for turn in question["evidence"] if turn in name_of)
        if evidence:
            questions.append(Question(question["question"], evidence))
    return questions


def _from_published(sample: dict[str, Any]) -> dict[str, Any]:
    """Gives a conversation of locomo10.json the shape of those in conversations.json."""
    conversation = sample["conversation"]
    sessions = []
    for name in conversation:
        if re.fullmatch(r"session_\d+", name):
            turns = [turn | {"id": turn["dia_id"], "image": turn.get("blip_caption")} for turn in conversation[name]]
            sessions.append({"session": name, "date": conversation[f"{name}_date_time"], "turns": turns})
    answerable = [question for question in sample["qa"] if question["category"] != _UNANSWERABLE]
    return {"name": sample["sample_id"], "sessions": sessions, "questions": answerable}
