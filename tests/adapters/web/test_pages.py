"""The web page, in Chromium."""

import re
import shutil
import socket

import pytest
from playwright.sync_api import expect, sync_playwright
from support import PATIENCE_SECONDS, contents, eventually
from support.code_project import Project
from support.provider import Provider, passages
from support.web_server import TOKEN, served

from cm_core import Memory, NotFound

PATIENCE_MILLISECONDS = 1000 * PATIENCE_SECONDS
expect.set_options(timeout=PATIENCE_MILLISECONDS)
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
MICROPHONE = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
WEBM_MAGIC = b"\x1a\x45\xdf\xa3"
# Starts a second recorder after the page's own. Once that one has sound, the page's has some too.
REPORT_SOUND = """
const start = MediaRecorder.prototype.start;
MediaRecorder.prototype.start = function () {
  start.call(this);
  const witness = new MediaRecorder(this.stream);
  witness.ondataavailable = ({ data }) => {
    if (data.size > 100) document.documentElement.dataset.sound = "recorded";
  };
  start.call(witness, 100);
};
"""


@pytest.fixture(scope="module")
def browser():
    # The same engine without the windows, which take most of the time.
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=QUIET + MICROPHONE, timeout=PATIENCE_MILLISECONDS
        )


@pytest.fixture(scope="module")
def server(running):
    with served(env=running.variables) as shared_server:
        yield shared_server


@pytest.fixture
def page(browser):
    """It must have had no error, and have broken no rule of the policy."""
    faults = []

    def note_broken_policy(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note_broken_policy)
        yield page
    assert not faults


@pytest.fixture
def visit(page, server, live):
    page.add_init_script(f"sessionStorage.setItem('workspace', '{live.workspace}')")
    return lambda path: page.goto(f"{server.url}{path}?token={TOKEN}")


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def test_search_as_you_type_says_why_and_goes_back_in_time(page, visit, live):
    old = live.add("Sessions are kept in Redis.", valid_from="2025-01-01")
    live.add("Sessions are kept in Valkey.", supersedes=old.id, valid_from="2026-03-02")
    visit("")
    page.get_by_role("searchbox").press_sequentially("where are sessions")
    expect(page.locator(".hit")).to_contain_text(re.compile(r"Valkey.*meaning 0\.\d"))
    page.get_by_text("Filters").click()
    page.get_by_label("As it was on").fill("2025-06-01")
    expect(page.locator(".hit")).to_contain_text("Redis")
    page.get_by_role("searchbox").press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_contain_text("Superseded by Sessions are kept in Valkey")


@pytest.mark.thorough
def test_a_note_and_its_hit_say_that_a_path_has_left(page, live, place, monkeypatch):
    project = Project(place.folder / "shop", "src/cart.py")
    note = live.add("Totals are rounded in src/cart.py.")
    project.remove("src/cart.py")
    monkeypatch.chdir(project.folder)
    with served() as server:
        (hit,) = server.call("retrieval/search", {"file": "src"})["hits"]
        assert hit["missing_paths"] == ["src/cart.py"]
        page.goto(f"{server.url}?token={TOKEN}")
        expect(page.locator(".hit .warning")).to_have_text("No longer in the repository: src/cart.py.")
        page.goto(f"{server.url}note/{note.id}")
        expect(page.locator("article .warning")).to_have_text("No longer in the repository: src/cart.py.")


def test_a_concurrent_change_is_shown_and_not_overwritten(page, visit, live):
    note = live.add("Port 80.", title="Port")
    visit(f"note/{note.id}")
    press(page, "Edit")
    page.get_by_label("Text").fill("Port 8080.")
    live.update(note.id, content="Port 443.")
    press(page, "Save")
    expect(page.locator(".theirs")).to_contain_text("Port 443.")
    assert live.get(note.id).content == "Port 443."
    assert page.get_by_label("Text").input_value() == "Port 8080."
    press(page, "Save mine over it")
    page.get_by_text("History").click()
    expect(page.locator("del").first).to_have_text("-Port 443.")
    press(page, "Restore this version")
    expect(page.locator(".prose")).to_have_text("Port 443.")


@pytest.mark.small_models
def test_supersede_delete_restore_and_forget(page):
    memory = Memory()
    old = memory.add("We use Redis.")
    with served() as server:
        page.goto(f"{server.url}note/{old.id}")
        page.get_by_label("Token").fill(TOKEN)
        press(page, "Sign in")
        press(page, "Supersede")
        page.get_by_label("Text").fill("We use Valkey.")
        press(page, "Save")
        expect(page.locator("h1")).to_have_text("We use Valkey")
        (new,) = memory.get(old.id).superseded_by
        press(page, "Delete")
        press(page, "Restore")
        expect(page.locator("article")).to_contain_text("supersedes")
        press(page, "Forget…")
        press(page, "Erase")
        expect(page.get_by_role("status")).to_contain_text("Erased")
    with pytest.raises(NotFound, match="forgotten"):
        memory.get(new.id)


def test_forget_shows_titles_and_passages_and_erases_what_is_ticked(page, visit, live):
    text = "The quokka of Zanzibar eats marmalade."
    note = live.add(text)
    _, second = (live.add(f"As {name} said: {text}", title=f"From {name}") for name in ("Ada", "Bo"))
    diary = live.add("We walked along the coast all day. " * 20 + text, title="Diary")
    visit(f"note/{note.id}")
    press(page, "Forget…")
    expect(page.locator("dialog .place")).to_have_count(3)
    expect(page.locator("dialog .place").filter(has_text="Diary")).to_contain_text(text)
    page.get_by_label("From Ada").check()
    press(page, "Erase")
    expect(page.get_by_role("status")).to_contain_text("Erased")
    assert {hit.id for hit in live.recent()} == {second.id, diary.id}


def test_a_private_notes_successor_is_private_and_deleting_it_offers_to_revive_the_first(page, visit, live):
    old = live.add("We use Redis.", private=True)
    visit(f"note/{old.id}")
    press(page, "Supersede")
    page.get_by_label("Text").fill("We use Valkey.")
    press(page, "Save")
    expect(page.locator("h1")).to_contain_text("We use Valkey")
    assert live.get(live.get(old.id).superseded_by[0].id).private
    press(page, "Delete")
    expect(page.locator("p.warning")).to_contain_text("stays superseded")
    press(page, "It is true again")
    expect(page.locator("h1")).to_contain_text("We use Redis")
    assert live.get(old.id).status == "active"
    assert live.get(old.id).valid_until is None


def test_a_note_cannot_run_or_load_anything_and_its_links_and_sources_unfold(page, visit, live):
    with socket.create_server(("127.0.0.1", 0)) as outside:
        address = f"http://127.0.0.1:{outside.getsockname()[1]}/x.png"
        attack = f"<script>window.ran = 1</script> <img src={address} onerror='window.ran = 1'>"
        message = live.log(f"We ship on Tuesday. {attack}", conversation="a/b", speaker="<b>Ada</b>")
        live.add("The plan.", title="Plan")
        text = f"{attack} [click](javascript:window.ran=1) ![pixel]({address}) See [[Plan|the plan]]."
        visit(f"note/{live.insight(text, [message.id], title=attack).id}")
        expect(page.locator(".derived")).to_contain_text(
            f"{attack} [click](javascript:window.ran=1) ![pixel]({address})"
        )
        page.get_by_text("1 original source").click()
        expect(page.locator(".said")).to_contain_text(attack)
        page.get_by_role("link", name="the plan").click()
        expect(page.locator("h1")).to_have_text("Plan")
        page.get_by_role("link", name="Conversations").click()
        page.locator(".hit a").click()
        expect(page.locator(".said b")).to_have_text("<b>Ada</b>")
        page.goto(f"file://{live.export('html', 'graph.html').path}")
        page.get_by_label("Filter by title").fill("script")
        page.locator(".found button").click()
        expect(page.locator("#reader")).to_contain_text(attack)
        outside.setblocking(False)
        with pytest.raises(BlockingIOError):
            outside.accept()
    assert page.evaluate("window.ran") is None


def test_the_graph_can_be_walked(page, visit, live):
    first, second = (live.add(text).id for text in ("Checkout service.", "Payment provider."))
    visit("graph")
    live.relate(first, "depends_on", second)
    page.get_by_label("Filter by title").fill("check")
    press(page, "Checkout service")
    page.get_by_role("link", name="In the graph").click()
    expect(page.locator("main")).to_contain_text("2 of 2 notes, around Checkout service")
    live.delete(second)
    page.reload()
    expect(page.locator("canvas")).to_have_attribute("data-settled", "true")
    press(page, "Zoom in")
    page.locator("canvas").click()
    expect(page.locator("h1")).to_have_text("Checkout service")


@pytest.mark.small_models
@pytest.mark.thorough
def test_thoughts_written_offline_survive_a_reload_and_arrive_exactly_once(page):
    with served() as server:
        page.goto(f"{server.url}capture?token={TOKEN}")
        page.evaluate("navigator.serviceWorker.ready.then(() => true)")
        press(page, "Dictate")
        expect(page.locator("main")).to_contain_text("send_audio = true")
    for text in ("Buy milk.", "Call Mira."):
        page.reload()
        page.get_by_label("A thought").fill(text)
        page.keyboard.press("Control+Enter")
        expect(page.locator(".waiting").last).to_contain_text(text)
    page.reload()
    expect(page.locator(".waiting")).to_have_count(2)
    # The first reply is lost on its way, and the note is edited before the thought comes again.
    memory = Memory()
    lost = []

    def lose(route):
        memory.update(route.fetch().json()["id"], content="Buy oat milk.")
        lost.append(route.abort())

    page.route("**/api/capture/submit*", lose, times=1)
    with served("--port", str(server.port)):
        expect(page.locator(".saved")).to_have_count(2)
    assert lost
    assert sorted(hit.snippet for hit in memory.recent()) == ["Buy oat milk.", "Call Mira."]
    expect(page.locator(".waiting")).to_have_count(0)


def test_labelling_by_key_shows_the_judges_only_afterwards(page, visit, live):
    note = live.add("Staging listens on port 8443.")
    live.add("Lunch is at noon.")
    live.eval_add("Which port does staging use? And lunch?")
    live.eval_judge()
    visit("label")
    expect(page.locator("main")).to_contain_text("0 of 2")
    expect(page.locator("main")).not_to_contain_text("Judge")
    for done in (1, 2):
        page.keyboard.press("y" if "8443" in page.locator(".snippet").inner_text() else "n")
        expect(page.locator("main")).to_contain_text(f"{done} of 2")
    expect(page.locator("table")).to_contain_text(re.compile(r"mmarco.*(yes|no) \(\d\.\d\d\)"))
    assert live.eval_drift().user_labels == 2
    assert live.eval_run().mrr == 1
    live.thread("Move staging", space="Platform", summary="It listens on 8443.", source_ids=[note.id])
    live.keep_in_mind("Invoices are next.")
    for key, text in (("t", "Platform"), ("m", "Invoices are next."), ("h", "0.20 now")):
        page.keyboard.type(f"g{key}")
        expect(page.locator("main")).to_contain_text(text)
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").click()
    assert "8443" in download.value.path().read_text()


@pytest.mark.small_models
def test_an_answers_citations_can_be_clicked_and_speech_is_not_kept(page, place):
    with Provider() as provider:
        place.configure(provider.table("answerer") + provider.table("transcriber", more="send_audio = true"))
        Memory().add("Staging listens on port 8443.")
        provider.script = [lambda text: {"answer": f"On 8443 [{passages(text)[0][0]}]."}, "Buy oat milk."]
        page.add_init_script(REPORT_SOUND)
        with served() as server:
            page.goto(f"{server.url}ask?token={TOKEN}")
            page.get_by_label("Question").fill("Which port?")
            page.keyboard.press("Enter")
            page.locator(".citation").click()
            expect(page.locator("h1")).to_have_text("Staging listens on port 8443")
            page.keyboard.type("gc")
            press(page, "Dictate")
            expect(page.locator("html")).to_have_attribute("data-sound", "recorded")
            press(page, "Stop")
            expect(page.get_by_label("A thought")).to_have_value("Buy oat milk.")
    assert "webm" in eventually(lambda: provider.requests[1]["text"])
    assert [path for path, content in contents(place.folder).items() if content.startswith(WEBM_MAGIC)] == []
