import random

import pytest

from cm_core.model.results.work import CHANGE, COMMAND, READ, WorkStep
from cm_core.store.dialogue import message_of
from cm_core.text.rules import detection
from cm_core.text.work import cards, narration, requests, tasks

AT = "2026-03-02T09:00:00Z"


def conversation(*entries):
    """Takes "U: text", "A: text", "S: text", "read PATH" and "change PATH"."""
    speakers = {"U:": "user", "A:": "assistant", "S:": "subagent"}
    messages = []
    steps = []
    for entry in entries:
        mark, _, text = entry.partition(" ")
        if mark in speakers:
            messages.append(message_of("talk", f"m{len(messages)}", speakers[mark], text, AT, {}))
        else:
            after = messages[-1].message_id if messages else None
            steps.append(WorkStep(id=f"s{len(steps)}", at=AT, kind=mark, path=text, after=after))
    return tasks.tasks_in(messages, steps)


@pytest.mark.parametrize(
    "text",
    [
        "Let me look at that.",
        "Let me check the tests",
        "I'll start by exploring the repository structure to understand the issue.",
        "Now let's run the tests:",
        "Perfect! All 42 tests pass.",
        "Now I see the issue. Let me fix it:",
        "Running the test suite now.",
        "Checking how results are stored.",
        "That worked. Moving on to the cleanup.",
        "Time to run the suite.",
        "Then it has to be something else. Let me look at the deployment.",
        'API Error: 529 {"type": "overloaded_error"}',
        "Ich schaue mir zuerst die Tests an.",
        "Jetzt passe ich den Parser an:",
    ],
)
def test_an_announcement_is_narration(text):
    assert narration.is_narration(text)


@pytest.mark.parametrize(
    "text",
    [
        "Port 8443.",
        "The path is wrong, so let me fix it.",
        "Let me check the tests. The fixture in conftest.py never closes its connection.",
        "Running the tests needs Docker.",
        "I'll use 30 seconds, because the gateway closes at 35.",
        "Das lag an der Zeitzone.",
    ],
)
def test_a_finding_is_no_narration(text):
    assert not narration.is_narration(text)


def test_the_outcome_is_the_conclusion_without_narration_code_or_offers():
    answer = (
        "Perfect! All tests pass.\n\n## Summary\n\n- **Cause:** `total()` ignored the count of each item.\n"
        "```python\nreturn sum(prices)\n```\nLet me know if you need anything else."
    )
    (task,) = conversation(
        "U: The cart total is too low",
        "A: Let me look at the cart.",
        "read cart.py",
        "read tax.py",
        "change cart.py",
        f"A: {answer}",
        "U: commit it",
        "A: Committed as 3f2a1bc on the branch cart-total, with the message that names the count.",
        "U: thanks",
        "A: You're welcome!",
    )
    card = cards.of_task(task)
    assert card.task == "The cart total is too low"
    assert card.outcome == "Cause: `total()` ignored the count of each item."
    assert (card.message_id, card.changed, card.files) == ("m2", ["cart.py"], ["cart.py", "tax.py"])


@pytest.mark.parametrize(
    "follow_up",
    [
        ["U: still happens"],
        ["U: It only hits customers in Sydney"],
        ["U: how do I see the sessions in Redis?", "A: Run `redis-cli keys 'session:*'`.", "U: there are 900 sessions"],
    ],
)
def test_a_guess_gives_way_to_the_later_answer(follow_up):
    (task,) = conversation(
        "U: Users are logged out after an hour",
        "A: This is probably Redis evicting the sessions when its memory is full.",
        *follow_up,
        "A: The expiry of the sessions was compared in local time. It uses UTC now.",
    )
    assert "local time" in cards.of_task(task).outcome
    assert "m1" in [message.message_id for message in task.overtaken()]


@pytest.mark.parametrize(
    ("guess", "correction"),
    [
        ("The SPF record lacks the include of the provider.", "Ops confirmed SPF is fine."),
        ("The client library has a known bug in its fourth version.", "We are on 5.2, of course"),
        ("It is caused by the worker timeout. I raised it.", "Deployed. The gateway logs show an oversized header."),
        ("Das liegt an der Kodierung der Datenbank, sie steht auf latin1.", "Alles steht auf UTF-8."),
    ],
)
def test_a_correction_in_other_words_and_files_stays_in_its_task(guess, correction):
    (task,) = conversation(
        "U: Newsletter emails never reach their readers",
        "read dns.py",
        f"A: {guess}",
        f"U: {correction}",
        "change signing.py",
        "A: DKIM signing used the staging selector. It takes the production key.",
    )
    assert cards.of_task(task).outcome.startswith("DKIM signing")


def test_what_nobody_typed_or_what_names_nothing_is_filler():
    (task,) = conversation(
        "U: The export of invoices is empty",
        "A: Good, that narrows it down.",
        "A: The filter is in `export.py`.",
        "A: The date filter excluded the last day of the month, so nothing matched.",
        "U: <bash-input>ls src tests docs</bash-input>",
        "U: /clear",
    )
    assert [message.message_id for message in tasks.without_filler(task.messages)] == ["m0", "m2", "m3"]


def test_scratch_files_come_last_or_not_at_all():
    (task,) = conversation(
        "U: The export of invoices is empty",
        "change reproduce_issue.py",
        "change debug_dates.py",
        "change debug_dates.py",
        "change shop/export.py",
    )
    task.exchanges[0].steps += [
        WorkStep(id="call.1", at=AT, kind=CHANGE, path="reproduce_issue.py"),
        WorkStep(id="call", at=AT, kind=COMMAND, command="rm reproduce_issue.py", exit_status=0),
    ]
    assert cards.of_task(task).changed == ["shop/export.py", "debug_dates.py"]


def test_unrelated_requests_are_tasks_of_their_own():
    both = conversation(
        "U: Portrait photos show up sideways in the catalog",
        "change images.py",
        "A: Resizing dropped the EXIF orientation. `thumbnail` applies it first.",
        "U: We need a health endpoint for the load balancer",
        "change app.py",
        "A: Added `/healthz`, which answers 200 while the database is reachable.",
    )
    assert [cards.of_task(task).changed for task in both] == [["images.py"], ["app.py"]]
    whole = cards.of_conversation(both)
    assert whole.task.startswith("(1) Portrait photos show up sideways in the catalog (2) We need")
    assert "applies it first. (2) Added `/healthz`" in whole.outcome
    assert whole.files == ["images.py", "app.py"]


def test_an_interrupted_task_has_no_outcome_and_stands_for_its_prompt():
    (task,) = conversation("U: hi", "A: Hello!", "U: Move the mailer to the queue", "A: Let me look.", "change mail.py")
    card = cards.of_task(task)
    assert (card.task, card.outcome, card.message_id) == ("Move the mailer to the queue", "", "m2")


def test_the_agents_own_answer_outranks_a_report_of_its_subagent():
    (task,) = conversation(
        "U: Why is the nightly export slow?",
        "S: The export sorts in Python, and the orders table lacks an index on created_at.",
        "A: The missing index on created_at made the export scan the whole orders table.",
    )
    assert task.conclusion.speaker == "assistant"


def test_the_request_is_taken_from_between_the_tags_of_a_template():
    request = "The importer drops the last row of a file that has no final line break."
    assert requests.subject_of(f"Work on this:\n<issue>\n{request}\n</issue>\nThen run the tests.") == request
    quoted = f"This page is blank:\n```\n<section>\n{request}\n</section>\n```"
    assert requests.subject_of(quoted) == quoted


def test_a_bug_report_lays_down_no_rule_but_its_author_can():
    report = (
        "Inherited classes not correctly documented when mocked\n\nSame applies to nested classes.\n\n"
        "```\nclass A(torch.nn.Module):\n    pass\n```\n\nExpected: the base class is shown.\nVersion: 4.3.0"
    )
    assert detection.stated_rules(report) == []
    assert detection.stated_rules(f"{report}\n\nAnd never push to main.") == ["And never push to main."]


def test_any_conversation_is_divided_without_loss():
    entries = [
        "U: Fix the slow export of orders",
        "U: still slow",
        "U: commit",
        "U: unrelated: rename the mailer module",
        "U: why?",
        "A: Let me look.",
        "A: It is probably the index on the orders table that is missing here.",
        "A: I was wrong: the export sorts every row in Python before it writes them.",
        "A: Done.",
        "S: The mailer is imported in nine places, all below the package notifications.",
        f"{READ} a.py",
        f"{CHANGE} b.py",
        f"{COMMAND} c",
    ]
    chance = random.Random(16)
    for _ in range(300):
        chosen = ["A: Hello.", *chance.choices(entries, k=chance.randrange(12))][chance.randrange(2) :]
        divided = conversation(*chosen)
        message_ids = []
        for task in divided:
            own_ids = [message.message_id for message in task.messages]
            message_ids += own_ids
            assert cards.of_task(task).message_id in own_ids
            assert task.conclusion not in task.overtaken()
            assert not any(message in task.overtaken() for message in task.settled())
            assert task.conclusion is None or not narration.is_narration(task.conclusion.text)
        message_count = sum(entry[1] == ":" for entry in chosen)
        assert message_ids == [f"m{number}" for number in range(message_count)]
        if divided:
            assert sum(len(task.steps) for task in divided) == len(chosen) - message_count
