"""The benchmarks' questions have their answers, and the held-out ones are apart from the others."""

import tomllib

import pytest
from support import ROOT, data

from bench import ci_logs, datasets

FOLDER = ROOT / "bench/technical"


def read(pattern):
    return [tomllib.loads(file.read_text(encoding="utf-8")) for file in FOLDER.glob(pattern)]


def answers(questions, *, is_held_out):
    return set().union(*(question.evidence for question in questions if question.is_held_out == is_held_out))


def held_out_share(questions):
    return sum(question.is_held_out for question in questions) / len(questions)


def test_every_answer_is_a_note_and_nothing_occurs_twice():
    collection = datasets.technical()
    assert all(question.evidence <= collection.texts.keys() for question in collection.questions)
    assert len(set(collection.texts.values())) == sum(len(file["notes"]) for file in read("notes-*.toml"))
    texts = [question.text for question in [*collection.questions, *collection.unanswerable]]
    assert len(set(texts)) == len(texts)


def test_a_third_is_held_out_and_asks_about_other_notes():
    collection = datasets.technical()
    assert held_out_share(collection.questions) == pytest.approx(1 / 3, abs=0.02)
    assert held_out_share(collection.unanswerable) == pytest.approx(1 / 3, abs=0.02)
    assert not answers(collection.questions, is_held_out=True) & answers(collection.questions, is_held_out=False)
    tuning = collection.for_tuning()
    assert held_out_share([*tuning.questions, *tuning.unanswerable]) == 0
    assert len(datasets.groups(tuning.questions)["the first 100"]) == 100


def test_no_tuning_query_has_a_held_out_frame():
    (frames,) = read("frames.toml")
    held_out = {name for name, frame in frames.items() if frame.get("is_held_out")}
    assert held_out
    for file in read("tuning-*.toml"):
        assert not held_out & {query.get("frame") for query in file["queries"]}


def test_a_log_has_its_failure_and_its_length_and_is_always_the_same():
    (frames,) = read("frames.toml")
    for fields in frames.values():
        frame = ci_logs.Frame(**fields)
        log = ci_logs.build(frame, "$HOME is not set", 5000)
        assert log.count("$HOME is not set") == 1
        assert 5000 <= len(log) < 5500
        assert log == ci_logs.build(frame, "$HOME is not set", 5000)


def test_each_repeated_bug_report_is_asked_by_title_and_as_a_whole():
    collection = datasets.gitbugs(data("gitbugs"))
    rows = datasets.groups(collection.questions)
    assert all(question.evidence <= collection.texts.keys() for question in collection.questions)
    for title, report in zip(rows["all, title"], rows["all, report"], strict=True):
        assert report.text.startswith(f"{title.text}\n")
    assert held_out_share(collection.questions) == pytest.approx(1 / 3, abs=0.1)
