"""The report in a real browser."""

import copy
import shutil

import pytest
from pydantic_core import to_jsonable_python

from supplymind import Episode, Trace
from supplymind.harness.display import drawing
from supplymind.harness.serving.wire import find_wire

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a page, and afterwards checks that it raised nothing and asked for nothing but itself."""
    page, faults, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on(
        "request",
        lambda request: request.url.partition("#")[0] == path.as_uri() or faults.append(request.url),
    )

    def visit(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert not faults


def test_the_slider_replays_flows_coalitions_the_log_and_the_terms(show, story):
    page = show(story.report().html)
    assert (page.locator(".site").count(), page.locator(".member").count()) == (5, 0)
    page.fill("#round", "1")
    assert page.locator(".arrow title").all_text_contents() == ["kind to poor: 3 rice for 3, accepted"]
    assert (page.locator(".coalition").count(), page.locator(".member").count()) == (1, 3)
    page.click("#forward")
    assert "the price is too low; it would take 10" in page.inner_text("#log")
    assert "defected coalition 0" in page.text_content("#drawing")
    assert page.locator(".term").count() == 11
    assert page.locator(".term").first.locator("text").all_text_contents() == ["fulfilled value", "10", "40"]
    assert page.locator("section:has-text('Trust in') .series").count() == 4
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#position") == "Round 3 of 0–4: reward 18, so far 55"
    page.click("#play")
    page.wait_for_selector("#position:has-text('Round 4')")


def test_the_switch_reveals_the_personalities(show, story):
    page = show(story.report().html)
    page.fill("#round", "2")
    assert page.locator(".personality").count() == 0
    assert "floor" not in page.inner_text("#log")
    page.check("#reveal")
    assert page.locator(".personality").all_text_contents()[:4] == ["kind", "greedy", "kind", "hermit"]
    assert "its hidden floor was 8" in page.inner_text("#log")
    page.uncheck("#reveal")
    assert page.locator(".personality").count() == 0


def test_notes_replies_and_names_stay_text(show, story, note):
    trace = copy.deepcopy(story)
    trace.header["task"] = note
    trace.rounds[0] |= {"policy": note, "remarks": {note: note}}
    page = show(trace.report().html)
    assert page.text_content("#log").count(note) == 3
    assert note in page.text_content("h1")
    assert note in page.text_content("#about")
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None


@pytest.mark.parametrize(
    ("task", "mark", "count"),
    [
        ("national_network", ".site", lambda last: len(last["warehouses"]) + 1),
        ("hard_dispatch", ".zone", lambda last: len(last["zones"])),
        ("task_hard", ".item", lambda last: len(last["placed_items"])),
        ("task_expert", ".item", lambda last: len(last["placed_items"])),
    ],
)
def test_every_environment_has_a_replay_and_a_live_drawing(show, task, mark, count):
    episode = Episode(task, trace=True)
    wire = find_wire(episode.task.environment.name)
    first = to_jsonable_python(wire.frame(episode))
    trace = episode.play("reactive").trace
    page = show(trace.report().html)
    page.evaluate("""() => {
        document.getElementById("reveal").checked = true;
        for (let round = 0; round < Number(document.getElementById("round").max); round++)
            document.getElementById("forward").click();
    }""")
    assert page.locator(mark).count() == count(trace.rounds[-1]["public"]) > 0
    assert page.locator("#charts section > svg").count() == 3 + 2 * bool(episode.task.environment.diagnoser)
    assert not any(word in page.inner_html("main") for word in ("NaN", "undefined"))
    script = drawing.script(*episode.task.environment.scripts("drawing.js"))
    page = show(f"<meta charset=utf-8><div></div><script>{script}</script>")
    for frame in (first, to_jsonable_python(wire.frame(episode))):
        page.evaluate("frame => drawFrame(document.querySelector('div'), frame)", frame)
        assert page.locator(mark).count() == count(frame)


@pytest.mark.parametrize("rounds", [0, 1])
def test_a_cut_trace_says_so(show, story, rounds):
    page = show(Trace(story.header, story.rounds[:rounds], None).report().html)
    assert page.inner_text("#notice") == f"This trace was cut off. Whole rounds: {rounds}."
    assert page.is_visible("main") == bool(rounds)


def test_a_notebooks_frame_runs_the_report(show, story):
    page = show(f"<meta charset=utf-8>{story.report()._repr_html_()}")
    page.frame_locator("iframe").locator(".site").first.wait_for()


def test_a_copied_address_opens_what_was_on_screen(show, story):
    page = show(story.report().html)
    page.fill("#round", "2")
    page.check("#reveal")
    page.click("[aria-label='Zoom in']")
    page.mouse.move(300, 300)
    page.mouse.down()
    page.mouse.move(250, 280, steps=3)
    page.mouse.up()
    address, log = page.url, page.inner_text("#log")
    seen = [float(value) for value in page.get_attribute("#drawing svg", "viewBox").split()]
    assert "#round=2&reveal&zoom=2," in address and seen[0] > 225  # where zooming alone leaves it
    page.goto("about:blank")
    page.goto(address)
    assert page.is_checked("#reveal") and page.inner_text("#log") == log
    opened = page.get_attribute("#drawing svg", "viewBox").split()
    assert list(map(float, opened)) == pytest.approx(seen, abs=0.01)


SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("svg text")].map(
    (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a))"""


def test_thirty_sites_can_be_read_and_zoomed(show):
    episode = Episode("national_network", trace=True)
    list(zip(range(6), episode.rollout("reactive"), strict=False))
    page = show(episode.trace.report().html)
    page.set_viewport_size({"width": 1366, "height": 650})
    page.fill("#round", "5")
    page.check("#reveal")
    names = page.locator(".site > text").all_text_contents()
    assert len(set(names)) == 31 and page.evaluate(SMALLEST_TEXT) >= 9
    page.click("[aria-label='Zoom in']")
    assert "drv" in page.locator(".site").first.text_content() and page.evaluate(SMALLEST_TEXT) >= 9


def test_the_timeline_marks_every_way_out_in_the_legends_colours_and_jumps(show, story):
    trace = copy.deepcopy(story)
    for line, change in zip(trace.rounds[3:], ("left", "dissolved"), strict=True):
        line["public"]["membership_changes"] = [{"warehouse_id": "poor", "coalition_id": 1, "change": change}]
    page = show(trace.report().html)
    assert {"0", "✕", "↓", "○"} <= set(page.locator(".mark").all_text_contents())
    cell = page.locator(".cell", has_text="poor, round 3: left coalition 1").locator("rect")
    cell.click()
    assert page.inner_text("#position").startswith("Round 3")
    key = page.locator("#drawing g:has(> .alliance)", has_text="coalition 1").locator("rect")
    assert key.get_attribute("fill") == cell.get_attribute("fill")


def test_the_report_has_the_diagnosis_or_says_why_not(show, story):
    page = show(story.report().html)
    assert "illegal_entries: 2 of its entries" in page.inner_text("#diagnosis")
    findings = page.locator(".skill title").all_text_contents()
    assert any(each.startswith("2 of its entries, 33%, were illegal") for each in findings)
    altered = copy.deepcopy(story)
    altered.rounds[1]["reward"] += 1
    assert "does not replay" in show(altered.report().html).inner_text("#diagnosis")


def test_a_round_with_talks_is_told_turn_by_turn(show, parley, note):
    page = show(parley.report().html)
    told = page.locator("#log h3, #log .line").all_text_contents()
    told = told[told.index("Turn 1, with a budget of 200") :]
    assert told[1] == f"asksthe orchestrator to greedyquestion · price · greedy{note}"
    assert told[2] == "noasked greedy to give 2 rice to poor for 4.00the price is too low; it would take 20"
    assert told[3].startswith("saysgreedy to the orchestratorclaim · price · greedy · 2I will not sell")
    assert (told[4], told[6], told[7]) == (
        "Turn 2",
        "Turn 3",
        "yesasked greedy to give 2 rice to poor for 10.00",
    )
    assert page.locator(".arrow title").all_text_contents() == ["greedy to poor: 2 rice for 10, accepted"]
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]
    page.check("#reveal")
    assert "claim · price · greedy · 2; it was 1" in page.inner_text("#log")
    page.fill("#round", "2")
    assert "repaid 6" in page.inner_text("#log")
    assert "brokenpromise 0 to greedy: goods worth 8 by round 2" in page.text_content("#log")
    page.fill("#round", "4")
    assert "kind → poor: 3 rice for 9the giver gains 6, the receiver 18" in page.text_content("#log")
    assert page.locator(".arrow title").all_text_contents() == ["kind to poor: 3 rice, pooled"]


def test_private_messages_of_others_wait_for_the_switch(show, talk_world, note):
    class Whisperer:
        def __call__(self, seen):
            return {"messages": [{"to": ["b"], "text": f"xyzzy {note}"}]}

        def remarks(self):
            return {"reply": "xyzzy"}

    scenario = talk_world({"a": ("kind", 9), "b": ("kind", 0)}, [], 1)
    episode = Episode(scenario, trace=True, partners={"a": Whisperer})
    episode.step({"keep_talking": True})
    episode.step({})
    page = show(episode.trace.report().html)
    assert "xyzzy" not in page.text_content("main")
    assert "private messages" in page.inner_text("#switch")
    page.check("#reveal")
    assert page.locator("q.private").all_text_contents() == [f"xyzzy {note}"] * 3
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_the_switch_reveals_the_story_and_the_beliefs(show, parley):
    page = show(parley.report().html)
    assert "gave" not in page.inner_text("#alliances") and "Beliefs about" not in page.inner_text("#charts")
    page.check("#reveal")
    told = page.locator("#alliances td:last-child").all_text_contents()
    assert told[:3] == [
        "founded by the orchestrator",
        "gave 12, got 0, gained 5 net",
        "gave 0, got 12, gained 17 net",
    ]
    assert "broke its word once, to greedy" in told
    page.fill("#round", "3")
    lines = page.locator("section:has-text('Beliefs about greedy') .series title").all_text_contents()
    assert sorted(lines) == ["believed price: 1.5", "true inflation: 1", "true price: 1"]
    assert not any(word in page.inner_html("main") for word in ("NaN", "undefined"))
