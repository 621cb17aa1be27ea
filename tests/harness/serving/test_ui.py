"""The page at /ui, in headless Chromium."""

import shutil

import pytest

from supplymind import Episode

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(chromium, serve):
    """Starts an episode. Afterwards, the page must have raised nothing and asked no other host."""
    page, faults = chromium.new_page(), []
    page.set_default_timeout(200_000)
    page.on("pageerror", lambda error: faults.append(error))

    def start(environment, task, seed):
        address = serve(environment)
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        page.fill("#seed", str(seed))
        page.select_option("#task", task)
        press(page, "#start")
        return page

    yield start
    page.close()
    assert not faults


def press(page, selector, **options):
    page.click(selector, **options)
    page.wait_for_selector("main[aria-busy=false]")


def figure(page, name):
    return page.inner_text(f"dt:text-is('{name}') + dd")


def total_reward(page):
    return pytest.approx(float(figure(page, "total reward").replace(",", "")), abs=0.0051)


def test_a_person_furnishes_a_caravan_by_clicking(visit):
    page = visit("caravan", "task_easy", 0)
    assert page.url.endswith("/ui")
    for item, x, y, rotated in (
        ("kitchen_unit", 2, 1, False),
        ("bed_main", 20, 4, True),
        ("storage_a", 9, 9, False),
    ):
        page.select_option("[name=item_id]", item)
        page.set_checked("[name=rotated]", rotated)
        floor = page.locator("#drawing g > rect >> nth=0")
        cell = floor.bounding_box()["width"] / 30
        press(
            page,
            "#drawing g > rect >> nth=0",
            position={"x": (x + 0.5) * cell, "y": (y + 0.5) * cell},
            force=True,
        )
        assert f"Placed {item} at x={x}, y={y}{', rotated' * rotated}." in page.inner_text("#log")
    assert (page.locator(".item").count(), figure(page, "score")) == (3, "1.0000")
    assert page.is_hidden("#step") and page.is_disabled("#watch")


def test_a_person_dispatches_couriers_and_is_warned(visit):
    page, episode = visit("fleetmind", "easy_dispatch", 2**64 - 1), Episode("easy_dispatch", 2**64 - 1)
    assert (page.locator(".zone").count(), figure(page, "seed")) == (4, str(2**64 - 1))
    counts = [zone.courier_count for zone in episode.observation.zones]
    fullest = counts.index(max(counts))
    counts[fullest] -= 1
    page.locator("#controls input").nth(fullest).fill(str(counts[fullest]))
    assert page.inner_text(".warning").startswith("4 of 5 couriers")
    counts[fullest - 1] += 1
    page.locator("#controls input").nth(fullest - 1).fill(str(counts[fullest - 1]))
    assert page.locator(".warning").count() == 0
    press(page, "#step")
    assert episode.step(episode.observation.dispatch(counts)).reward == total_reward(page)
    assert page.locator(".arrow").count() == 1
    assert page.inner_text("#log h3").startswith("Round 0, by you")


def test_a_person_proposes_every_kind_of_entry(visit):
    page = visit("supplymind", "scarcity_negotiation", 3)
    for button in page.locator("#controls button").all_inner_texts():
        page.click(f"button:text-is('{button}')")
    press(page, ".entry[data-kind=central_replenishments] button")
    for member in page.locator("[name=members]").all()[:2]:
        member.check()
    page.fill("[name=note]", "<img src=x onerror=alert(1)>")
    page.fill("[data-kind=inventory_transfers] [name=compensation]", "2.5")
    with page.expect_request("**/step") as sent:
        press(page, "#step")
    action = sent.value.post_data_json["action"]
    assert "central_replenishments" not in action
    assert (
        action["inventory_transfers"][0]["compensation"],
        len(action["coalition_notes"][0]["members"]),
    ) == (2.5, 2)
    episode = Episode("scarcity_negotiation", 3)
    assert episode.step(action).reward == total_reward(page)
    assert page.locator("#log .line").all_text_contents() == episode.game.narrate()
    assert page.locator("img").count() == 0


def test_a_policys_advice_survives_the_form(visit, wire):
    page, episode = visit(wire.environment.name, wire.tiers[-1], 4), Episode(wire.tiers[-1], 4)
    for _ in zip(range(4), episode.rollout("reactive"), strict=False):
        press(page, "#suggest")
        press(page, "#step")
        assert episode.total_reward == total_reward(page)


def test_a_watched_policy_can_be_paused_and_earns_its_own_grade(visit):
    page = visit("fleetmind", "easy_dispatch", 9)
    page.select_option("#policy", "adaptive")
    press(page, "#suggest")
    page.click("#watch")
    page.wait_for_selector("#log h3")
    press(page, "#watch")
    steps = figure(page, "rounds played")
    page.wait_for_timeout(1000)
    assert figure(page, "rounds played") == steps
    press(page, "#watch")
    assert figure(page, "score") == f"{Episode('easy_dispatch', 9).play('adaptive').grade().score:.4f}"


def test_a_mistake_and_a_lost_session_are_explained(visit):
    page = visit("caravan", "task_easy", 0)
    page.fill("#seed", "<b>seven")
    with page.expect_request("**/reset?*") as sent:
        press(page, "#start")
    assert "seed" in page.inner_text("#notice") and "<b>seven" in page.inner_text("#notice")
    page.evaluate("id => fetch(`sessions/${id}`, {method: 'DELETE'})", sent.value.headers["x-session-id"])
    press(page, "#step")
    assert "expired" in page.inner_text("#notice")
    page.fill("#seed", "7")
    press(page, "#start")
    assert page.is_hidden("#notice") and figure(page, "seed") == "7"
