"""Which sentences of a prompt are taken for rules."""

import random
import tomllib

import pytest
from support import ROOT

from cm_core.text.rules import detection
from cm_core.text.rules.detection import stated_rules
from devtools import fit_rules

SETS = ROOT / "bench/rules"
RULE = "Never use pip in this repo."
GERMAN_RULE = "Bitte niemals direkt auf main pushen."


def load(name):
    return tomllib.loads((SETS / name).read_text(encoding="utf-8"))


def share_proposed(messages):
    proposed = [message for message in messages if stated_rules(message)]
    return len(proposed) / len(messages)


def test_most_rules_are_proposed_and_few_remarks():
    rules = []
    remarks = []
    for file in SETS.glob("tuning*.toml"):
        labelled = load(file.name)
        rules += labelled.get("rules", [])
        remarks += labelled.get("remarks", [])
    assert len(rules) > 1000
    assert share_proposed(rules) >= 0.88
    assert share_proposed(remarks) <= 0.025


def test_in_whole_conversations_most_proposals_are_rules():
    proposed = []
    for conversation in load("tuning-conversations.toml")["conversations"]:
        proposed += [message for message in conversation["messages"] if stated_rules(message["text"])]
    right = [message for message in proposed if message.get("rule")]
    assert len(right) >= 14
    assert len(right) >= 0.85 * len(proposed)


@pytest.mark.thorough
def test_the_weights_are_those_that_the_tuning_data_gives():
    """If this fails, run `python -m devtools.fit_rules`."""
    fitted = fit_rules.fit(fit_rules.examples())
    differences = [abs(weight - detection.score({name})) for name, weight in fitted.items()]
    assert max(differences) < 0.05


@pytest.mark.parametrize(
    ("prompt", "rules"),
    [
        (f"Add a retry to the mailer. {RULE} Three attempts should do.", [RULE]),
        (f"{RULE} {GERMAN_RULE}", [RULE, GERMAN_RULE]),
        ("We use uv here. Never pip.", ["We use uv here. Never pip."]),
        (
            "Never drop tables here. Rename them.",
            ["Never drop tables here. Rename them."],
        ),
        ("Run make check before you push. Every time. Now fix it.", ["Run make check before you push. Every time."]),
        (f"{RULE} Now fix the login.", [RULE]),
        (f"# {RULE}", [RULE]),
        (f"/fix {RULE}", [RULE]),
        (f"> Should I always use tabs?\n{RULE}", [RULE]),
        (f"Here is the log:\n```\nAlways run the tests first.\n```\n{RULE}", [RULE]),
        (f'<pasted_content id="a">\nAlways sign your commits.\n</pasted_content id="a">\n{RULE}', [RULE]),
        (f"Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'a'\n{RULE}", [RULE]),
        (f"The error: it can't find the module. {RULE}", [RULE]),
        (f"Fix this error please.\n\n{RULE}", [RULE]),
        (f"I get this output:\n\nall good so far\n\n{RULE}", [RULE]),
        (f"Ben wrote:\n\nAlways use tabs.\n\nAnd {RULE}", [f"And {RULE}"]),
        (f"One more thing:\n{RULE}", [RULE]),
        ("A few ground rules:\n- no new dependencies\n- small commits", ["no new dependencies", "small commits"]),
        ("Always run `git commit -s`, never `--no-verify`.", ["Always run `git commit -s`, never `--no-verify`."]),
    ],
)
def test_a_rule_is_quoted_as_it_was_typed(prompt, rules):
    assert stated_rules(prompt) == rules


@pytest.mark.parametrize("rule", [RULE, GERMAN_RULE, "From now on, always run the deploy script as root."])
@pytest.mark.parametrize(
    "frame",
    [
        "<private>{}</private> Go on.",
        "Look:\n```\n{}\n```",
        "Look:\n~~~text\n{}",
        "> {}\n\nIs that so?",
        '> Which do you want?\n"{}"',
        'I found "{}" in a comment.',
        "Da stand „{}“ in der Datei.",
        "The README says: {}",
        "Im Wiki steht:\n\n{}\n\nStimmt das noch?",
        "Summarise this page.\n\nWelcome to the team. {} Have fun.",
        "What do you make of it?\n\n# Contributing\n\n{}",
        "From: ada@example.com\nSubject: Tools\n\n{}",
        "Welcome to the team. {}\n\nPlease translate the above.",
        "This hangs in our kitchen:\n\n{}",
        "from the vendor\n\n{}\n\ndo we do that?",
        "Make this friendlier.\n\n{}",
        "Hallo Herr Berg,\n{}",
        "[notes.txt]\n{}",
        "12:01:07 WARN {}",
        "[10:32] Ben: {}",
        "npm WARN {}",
        "error: {}",
        "    # {}\n    install()",
        "$ cat NOTES\n{}\n$ ls",
        "<document>\n{}\n</document>",
        "<bash-input>echo {}</bash-input>",
        '<teammate-message teammate_id="a">{}</teammate-message>',
        "<system-reminder>{}</system-reminder>",
        "Implement the following plan:\n\n{}",
        "! echo {}",
    ],
)
def test_what_is_pasted_quoted_or_private_is_no_rule(frame, rule):
    assert stated_rules(rule) == [rule]
    assert stated_rules(frame.format(rule)) == []


@pytest.mark.parametrize("piece", ["<system-reminder a>", "<command-name>a</command-name>", "<a>", '"a', f"{RULE} "])
def test_a_long_text_that_repeats_itself_is_read_to_its_end(piece):
    assert stated_rules(f"{GERMAN_RULE}\n\n{piece * 6000}") == [GERMAN_RULE]


def test_any_text_is_read_and_only_its_own_words_come_back():
    chance = random.Random(1)
    pieces = [
        RULE,
        GERMAN_RULE,
        "always",
        "we use",
        "```",
        '"',
        "'",
        "„",
        "`",
        "<a>",
        "</a>",
        "<private>",
        "\n",
        "\n\n",
    ]
    pieces += ["\n", "\n\n", "- ", "> ", ":", ".", "?", "#"]
    pieces += ["\\", "\ufffc", "\x00", "İ", "😀", " ", "…", "--", "says:", "    "]
    for _ in range(2000):
        prompt = " ".join(chance.choices(pieces, k=chance.randrange(12)))
        for rule in stated_rules(prompt):
            assert set(rule.split()) <= set(prompt.replace("<", " ").replace(">", " > ").split()) | set(prompt.split())
