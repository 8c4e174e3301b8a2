"""What the standby process loads for its forks. Anything that is missing here only makes a command slower."""

# ruff: noqa: F401

import encodings.utf_8_sig
import tomllib

import cm_core.adapters.cli.earlier_flags
import cm_core.adapters.hooks.running
import cm_core.client.daemon
import cm_core.ops.agent.before_tool
import cm_core.ops.agent.briefing
import cm_core.ops.agent.capture
import cm_core.ops.agent.context
import cm_core.ops.agent.hook_calls
import cm_core.ops.agent.prompt
import cm_core.ops.agent.session_workspace
import cm_core.ops.conversations.messages
import cm_core.ops.graph.neighbors
import cm_core.ops.graph.relate
import cm_core.ops.health.earlier_projects
import cm_core.ops.notes.add
import cm_core.ops.notes.get
import cm_core.ops.notes.recent
import cm_core.ops.notes.update
import cm_core.ops.rules.conventions
import cm_core.ops.rules.reminders
import cm_core.ops.rules.reversals
import cm_core.ops.search.by_file
import cm_core.ops.search.search
import cm_core.ops.search.source_checks
import cm_core.store.project.branches
import cm_core.store.project.whereabouts
import cm_core.text.pasted.outline
import cm_core.text.thoughts.days
import cm_core.text.work.cards
from cm_core.adapters.cli import command_table
from cm_core.adapters.standby import handover
from cm_core.client import wire
from cm_core.text.paths import mentions
from cm_core.text.privacy import secrets
from cm_core.text.rules import detection, subjects, triggers


def load() -> None:
    """Loads the commands, and works out what no command's home, folder or variables have a say in."""
    for name in handover.COMMANDS:
        command_table.load(name)
    wire.build()
    # This compiles the patterns that every save needs.
    secrets.mask("A **note** with a password, a key and a token,\nsuch as example_2026: https://example.com/documents")
    mentions.paths_in("See `src/app.py:3`, (docs/a) and .env, Makefile or https://example.com, in `a/b` and `a`.")
    # This reads the word lists and the weights that every prompt needs.
    detection.stated_rules("We use uv here, never pip.")
    # And these, the ones for rules.
    rule = "Never force push, and use uv instead of pip when you change files in migrations/ because it is quicker."
    detection.stated_rules(rule)
    triggers.of_rule(rule)
    subjects.of_rule(rule)
