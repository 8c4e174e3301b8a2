"""What a session or a subagent is told when it starts."""

import shutil

import pytest
from support import eventually, folder_of, git, write
from support.transcripts import Transcript

from cm_core.adapters.hooks.failures import OutOfTime
from cm_core.ops.conversations import checkpoints
from cm_core.text import quoting

pytestmark = pytest.mark.usefixtures("no_daemon")

HEADING = "Where the last session left off"


def work_on_the_cart(session, branch):
    work = Transcript.of(session, branch=branch).user("The cart's total ignores the quantity. Please fix that.")
    work.assistant("Let me look at the cart.").edit("cart.py").todos(open=["Add a test for refunds"])
    work.command("pytest tests/test_cart.py", "E   KeyError: 'tax'", exit_status=1)
    return work


def test_the_next_session_on_the_branch_is_told_where_the_last_left_off(shop, new_session, project):
    git(project, "switch", "-c", "cart")
    first = new_session()
    assert HEADING not in first.start()
    work_on_the_cart(first, "cart").assistant("The total now multiplies each price by its quantity in every line.")
    first.end()
    greeting = new_session()
    greeting.turn("user", "Hi")
    greeting.answer("Hello!")

    git(project, "switch", "-c", "search")
    killed = new_session()
    briefing = killed.start()
    assert "cart" not in briefing
    assert "checkpoint" not in briefing + shop.context().text
    # It has neither a Stop nor a SessionEnd.
    Transcript.of(killed, branch="search").user("Make the product search ignore accents.").edit("search.py")
    briefing = new_session().start()
    assert '"Make the product search ignore accents." changed: "search.py" It ended with no answer.' in briefing
    assert "cart" not in briefing

    git(project, "symbolic-ref", "HEAD", "refs/heads/cart")
    briefing = new_session().start()
    assert f"{HEADING}:\n- [{first.id[:8]}" in briefing
    assert "accents" not in briefing
    assert "Last checkpoint" not in briefing
    (checkpoint,) = shop.recent(type="checkpoint")
    for text in (briefing, shop.get(checkpoint.id).content, shop.context().text):
        assert "total ignores the quantity" in text
        assert "multiplies each price" in text
        assert "cart.py" in text
        assert "Add a test for refunds; Still fails: pytest tests/test_cart.py" in text
        assert "Let me look" not in text
    with open(checkpoint.path) as file:
        stored = file.read()
    assert not [word for word in ("quantity", "cart", "refunds") if word in stored]
    assert HEADING not in first.start()


def test_a_checkpoint_for_which_the_hook_has_no_time_is_written_in_the_background(shop, new_session, monkeypatch):
    def give_up(*arguments):
        raise OutOfTime

    session = new_session()
    shop._capture_transcript(session.id, work_on_the_cart(session, "main").file)
    monkeypatch.setattr(checkpoints, "key_messages", give_up)
    with pytest.raises(OutOfTime):
        shop._end_conversation(session.id)
    (checkpoint,) = eventually(lambda: shop.recent(type="checkpoint").hits)
    assert "It ended with no answer." in shop.get(checkpoint.id).content


def test_a_session_with_no_tool_call_belongs_to_the_branch_that_was_checked_out(new_session, project):
    git(project, "switch", "-c", "cart")
    talk = new_session()
    talk.turn("user", "Should the cart round each line, or only the total?")
    talk.answer("Round only the total, because rounding each line loses cents on large orders.")
    assert "Round only the total" in new_session().start()
    git(project, "switch", "-c", "search")
    assert "Round only the total" not in new_session().start()


def test_a_kept_context_is_told_only_what_is_new(shop, new_session, place):
    friday = shop.add("Never release on a Friday.", relevance="critical")
    session = new_session()
    briefing = session.start()
    session.write({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [briefing]}})
    assert "Friday" in briefing
    assert session.start("resume") == ""

    shop.add("The staging database is shared with support.", relevance="critical")
    news = session.start("resume")
    assert "staging database" in news
    assert "Friday" not in news
    assert "Search memory first" not in news
    shop.update(friday.id, content="Never release after Thursday noon.")
    assert "Thursday noon" in session.start("resume")

    fork = new_session()
    assert fork.start("fork") == ""
    assert fork.start("resume") == ""
    assert "Thursday noon" in fork.start("compact")
    # This one began before the hooks were installed.
    assert new_session().start("resume").startswith("Search memory first")

    shutil.rmtree(place.state / "hooks")
    news = session.start("resume")
    assert "staging database" in news
    assert "Search memory first" not in news
    assert friday.id not in news


def test_a_subagent_gets_the_rules_and_critical_notes_and_no_more(shop, new_session):
    session = new_session()
    assert session.hook("SubagentStart", agent_id="a1") == ""
    shop.add("We use uv here, never pip.", type="convention")
    shop.add("The vault's code is 1234.", relevance="critical", private=True)
    shop.keep_in_mind("The migration is half done.")
    for number in range(100):
        write(folder_of(shop) / f"{number}.md", f"---\nrelevance: critical\n---\n{number} holds for every release.")
    session.start()
    # What the first briefing had no room for does not make a second one.
    assert session.start("resume") == ""

    briefing = session.hook("SubagentStart", agent_id="a2")
    assert "never pip" in briefing
    assert "holds for every release" in briefing
    assert "1234" not in briefing
    assert "half done" not in briefing
    assert quoting.tokens(briefing) <= 700
    assert session.hook("SubagentStart", agent_id="a2") == ""
    assert session.hook("SubagentStart", agent_id="a3") == briefing
