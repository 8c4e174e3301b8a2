"""Telling people from machines by the speaker's name."""

import pytest

from cm_core.model import speakers

ASSISTANTS = """assistant, Assistant, Claude, claude-3-5-sonnet-20241022, Claude Code, ChatGPT, Chat GPT, AI, ai,
A.I., KI-Assistent, gpt-4o, GPT-5.4-mini, openai/o3, Gemini 2.5 Pro, model, GitHub Copilot, llama3:8b, DeepSeek-R1,
assistant_2, Assistant (Claude), AI:, Support Bot, SupportBot, dependabot[bot], Le Chat (Mistral)"""
PEOPLE = "user, Ada, Kai, Talbot, Claude Monet, Jean-Claude, Ai Weiwei, Max, Mini, Aida, R2, 42, 李"


def test_an_assistant_is_known_in_any_spelling():
    names = [name.strip() for name in ASSISTANTS.split(",")]
    assert [name for name in names if not speakers.is_assistant(name)] == []


def test_a_person_whose_name_is_like_a_machines_stays_a_person():
    assert [name for name in PEOPLE.split(", ") if speakers.is_machine(name)] == []


@pytest.mark.parametrize("name", ["System", "tool", "tool_result", "subagent"])
def test_the_other_machines_are_not_the_assistant(name):
    assert speakers.is_machine(name)
    assert not speakers.is_assistant(name)


def test_a_name_beside_a_role_still_needs_its_pseudonym():
    assert speakers.names_nobody("ChatGPT")
    assert not speakers.names_nobody("Mira (assistant)")
