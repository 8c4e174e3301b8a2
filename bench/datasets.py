"""Reads the data sets into one shape. The public ones are not part of this repository."""

import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

# LoCoMo's questions of this category have no answer in the conversation.
_UNANSWERABLE = 5


@dataclass(frozen=True)
class Question:
    text: str
    # The names of the texts that hold the answer.
    evidence: frozenset[str]


@dataclass(frozen=True)
class Collection:
    """Texts by name, for one workspace, and the questions about them."""

    name: str
    texts: dict[str, str]
    questions: list[Question]
    messages: Sequence[dict[str, str]] = ()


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
    """Short notes such as developers write. It is part of this repository, and model-labelled."""
    stored = tomllib.loads(Path(__file__).with_name("technical.toml").read_text(encoding="utf-8"))
    questions = [Question(query["text"], frozenset(query["answers"])) for query in stored["queries"]]
    return Collection("technical", stored["notes"], questions)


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
