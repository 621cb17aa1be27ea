"""The page at /ui, in headless Chromium."""

import re
import shutil

import pytest

from supplymind import Episode, Trace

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
    page, faults = chromium.new_page(viewport={"width": 1366, "height": 650}), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: faults.append(error))

    def start(environment, task, seed, seat=None):
        address = serve(environment)
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(address)
        page.fill("#seed", str(seed))
        page.select_option("#task", task)
        if seat:
            page.select_option("#seat", seat)
        press(page, "#start")
        return page

    yield start
    page.close()
    assert not faults


def press(page, selector, **options):
    page.click(selector, **options)
    settle(page)


def settle(page):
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


def sent_by(page, selector):
    with page.expect_request("**/step") as sent:
        press(page, selector)
    return sent.value.post_data_json["action"]


def in_sight(page, selector):
    """Nothing covers or clips its middle, and it needs no scrolling."""
    return page.locator(selector).first.evaluate("""element => {
        const {left, top, width, height} = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(left + width / 2, top + height / 2)) && !scrollY;
    }""")


def test_an_episode_outlives_a_reload_the_back_button_and_the_task_list(visit):
    page = visit("fleetmind", "medium_dispatch", 3)
    press(page, "#step")
    log = page.inner_text("#log")
    page.reload()
    settle(page)
    page.goto(page.url.removesuffix("ui") + "health")
    page.go_back()
    settle(page)
    assert page.input_value("#task") == "medium_dispatch"
    page.press("#task", "ArrowDown")
    assert "Your episode is kept" in page.inner_text("#notice")
    page.once("dialog", lambda question: question.dismiss())
    press(page, "#start")
    assert (figure(page, "seed"), figure(page, "rounds played"), page.inner_text("#log")) == ("3", "1", log)
    page.once("dialog", lambda question: question.accept())
    press(page, "#start")
    assert figure(page, "rounds played") == "0"


def test_the_header_names_the_episode_and_the_policy_outlives_a_reload(visit):
    page = visit("fleetmind", "medium_dispatch", 3)
    page.select_option("#policy", "adaptive")
    press(page, "#step")
    page.select_option("#task", "hard_dispatch")
    assert figure(page, "playing") == "medium_dispatch"
    press(page, "#step")
    assert page.input_value("#task") == "medium_dispatch"
    page.reload()
    settle(page)
    assert page.input_value("#policy") == "adaptive"


def test_the_links_of_an_expired_session_say_so(visit):
    page = visit("caravan", "task_easy", 0)
    press(page, "#watch")
    page.evaluate("() => fetch(`sessions/${history.state.session}`, {method: 'DELETE'})")
    press(page, "#download")
    assert "expired" in page.inner_text("#notice")
    with page.expect_popup() as opened:
        page.click("#review")
    assert opened.value.inner_text("body").startswith("This session has expired")


def test_the_apis_page_needs_no_other_host(visit):
    page = visit("caravan", "task_easy", 0)
    page.click("a:text-is('API')")
    page.wait_for_selector(".opblock-summary-path[data-path='/step']")


def test_a_question_follows_its_addressee_and_an_illegal_entry_is_marked(visit):
    page = visit("supplymind", "open_bargaining", 0)
    for site in ("warehouse_1", "warehouse_5"):
        page.click(f"[data-site={site}][data-sku=rice_bag_5kg]")
    page.fill("[name=compensation]", "9999")
    page.click("button:text-is('+ Write')")
    page.select_option("[name=to]", label="warehouse_2")
    (message,) = sent_by(page, "#step")["messages"]
    assert message["act"]["about"] == "warehouse_2" and "warehouse_2 to central" in page.inner_text("#log")
    assert in_sight(page, "#log .warning") and page.inner_text("#log .warning").startswith(
        "Illegal: transfer"
    )


def test_a_large_boards_heads_stay_in_view(visit):
    page = visit("supplymind", "national_network", 0)
    page.locator("[data-site=central_depot]").first.scroll_into_view_if_needed()
    assert all(in_sight(page, each) for each in ("#sheet thead th >> nth=-1", "[data-site=central_depot]"))


@pytest.mark.parametrize("delay", [0, 200])
def test_a_double_click_is_one_move(visit, delay):
    page = visit("fleetmind", "easy_dispatch", 3)
    page.dblclick("#step", delay=delay)
    settle(page)
    assert figure(page, "rounds played") == "1"


@pytest.mark.parametrize("arrives", [True, False])
def test_a_lost_request_or_answer_costs_no_move_and_no_grade(visit, arrives):
    page, episode = visit("fleetmind", "easy_dispatch", 3), Episode("easy_dispatch", 3).play("noop")

    def lose(route):
        if arrives:
            route.fetch()
        route.abort()

    page.route("**/grade", lose, times=1)
    for played in range(1, episode.steps + 1):
        page.route("**/step", lose, times=played % 2 + 1)
        press(page, "#step")
        assert figure(page, "rounds played") == str(played)
    assert figure(page, "score") == f"{episode.grade().score:.4f}" and page.is_hidden("#notice")
    assert "Normalized is 0 if" in page.inner_text("#scale")


def test_caravan_keeps_the_choice_after_a_refusal_and_under_the_pointer(visit):
    page = visit("caravan", "task_easy", 0)
    floor = page.locator("#drawing g > rect >> nth=0")

    def stated():
        return [page.input_value(f"[name={name}]") for name in ("item_id", "x", "y")]

    press(page, "#suggest")
    suggestion, size = stated(), floor.bounding_box()
    corner = {"x": size["width"] - 3, "y": size["height"] - 3}
    floor.hover(position=corner, force=True)
    assert stated() == suggestion
    page.select_option("[name=item_id]", "storage_a")
    page.check("[name=rotated]")
    floor.click(position=corner, force=True)
    settle(page)
    assert (figure(page, "rounds played"), page.locator(".item").count()) == ("1", 0)
    assert stated()[0] == "storage_a" and page.is_checked("[name=rotated]")


def test_only_offers_and_requests_that_fit_can_be_matched(visit):
    page, seen = (
        visit("supplymind", "scarcity_negotiation", 3),
        Episode("scarcity_negotiation", 3).observation,
    )
    page.click("button:text-is('+ Match an offer')")

    def options(name):
        return [each.get_attribute("value") for each in page.locator(f"[name={name}] option").all()]

    pairs = set()
    for offer in options("offer_signal_id"):
        page.select_option("[name=offer_signal_id]", offer)
        pairs |= {(offer, request) for request in options("request_signal_id")}
    assert pairs == {
        (offer.signal_id, request.signal_id)
        for offer in seen.offers
        for request in seen.requests
        if offer.sku == request.sku
        and offer.warehouse_id != request.warehouse_id
        and offer.ask <= seen.budget
    }
    press(page, "#step")
    assert "matched" in page.inner_text("#log") and "ILLEGAL" not in page.inner_text("#log")


def test_a_newcomer_sees_the_goal_the_board_and_each_result_on_a_small_screen(visit):
    page = visit("supplymind", "hidden_motives", 0)
    assert "graded against" in page.inner_text("#description")
    for site in ("warehouse_1", "warehouse_2"):
        page.click(f"[data-site={site}][data-sku=rice_bag_5kg]")
    page.click("summary:has-text('Offers')")
    (deal,) = sent_by(page, "#step")["inventory_transfers"]
    assert (deal["from_warehouse"], deal["to_warehouse"]) == ("warehouse_1", "warehouse_2")
    assert deal["compensation"] == 5 * deal["units"]  # the book price
    assert page.get_attribute("details[data-name=Offers]", "open") is not None
    for selector in ("#description", "#log .line", "#step", "[data-site=central_depot]"):
        assert in_sight(page, selector), selector


def test_a_person_haggles_promises_and_asks(visit):
    page = visit("supplymind", "open_bargaining", 0)
    episode = Episode("open_bargaining", 0)
    givers = (
        (site, sku) for site in episode.observation.warehouses for sku in episode.observation.rules.skus
    )

    def counter(site, sku):
        deal = {
            "from_warehouse": site,
            "to_warehouse": "warehouse_5",
            "sku": sku,
            "units": 1,
            "compensation": 3,
        }
        step = Episode("open_bargaining", 0).step({"inventory_transfers": [deal], "keep_talking": True})
        return 0 < (step.observation.feedback.answers[0].counter_price or 0) < episode.observation.budget

    site, sku = next(giver for giver in givers if counter(*giver))
    for end in (site, "warehouse_5"):
        page.click(f"[data-site={end}][data-sku={sku}]")
    page.fill("[name=units]", "1")
    page.fill("[name=compensation]", "3")
    page.click("button:text-is('+ Write')")
    page.select_option("[name=to]", label=site)
    page.select_option("[name=speech]", "promise payment")
    page.fill("[name=text]", "<img src=x>")
    episode.step(sent_by(page, "#step"))
    assert in_sight(page, "#log .line") and "it would take" in page.inner_text("#log .line")
    assert "turn 2 of 3" in page.inner_text("#prompt") and "<img src=x>" in page.inner_text("#sheet")
    page.click("button:has-text('take it up')")
    assert not page.is_checked("[name=keep_talking]")
    page.press("[name=compensation]", "Enter")
    episode.step(sent_by(page, "#step"))
    assert in_sight(page, "#log .line") and page.inner_text("#log .line").endswith(": accepted")
    assert [entry.status for entry in episode.observation.feedback.answers[:2]] == ["rejected", "accepted"]
    page.click("button:text-is('+ Repay')")
    page.check("[name=keep_talking]")
    episode.step(sent_by(page, "#step"))
    assert "; repaid" in page.inner_text("#sheet") and page.locator("button:text-is('+ Repay')").count() == 0
    episode.step(sent_by(page, "#step"))
    assert episode.game.metrics()["promises_kept"] == 1 and episode.total_reward == total_reward(page)
    assert page.locator("img").count() == 0


def test_the_board_shows_what_an_earlier_turn_agreed(visit):
    page = visit("supplymind", "open_bargaining", 0)
    for site in ("central_depot", "warehouse_5"):
        page.click(f"[data-site={site}][data-sku=rice_bag_5kg]")
    page.fill("[name=units]", "2")
    page.check("[name=keep_talking]")
    press(page, "#step")
    cell = page.locator("[data-site=warehouse_5][data-sku=rice_bag_5kg]")
    assert "gets 2" in cell.inner_text()
    press(page, "#step")
    assert "gets" not in cell.inner_text()


def test_the_form_carries_a_bargaining_policys_advice_whole(visit):
    page, episode = visit("supplymind", "open_bargaining", 1), Episode("open_bargaining", 1)
    page.select_option("#policy", "adaptive")
    for _ in zip(range(12), episode.rollout("adaptive"), strict=False):
        press(page, "#suggest")
        press(page, "#step")
        assert episode.total_reward == total_reward(page)
    told = [line for line in episode.game.narrate() if not line.startswith("central_orchestrator to")]
    assert told[-1] in page.locator("#log .line").all_text_contents()


@pytest.mark.parametrize("task", ["hidden_motives", "good_faith"])
def test_a_person_runs_a_warehouse_and_downloads_the_trace(visit, task):
    page = visit("supplymind", task, 2, seat="warehouse_1")
    assert "You run warehouse_1" in page.inner_text("#description") and in_sight(page, "#step")
    assert page.locator("[data-site=central_depot]").count() == 0
    page.evaluate("""async () => {
        while (!document.getElementById("turn").hidden) {
            document.getElementById("step").click();
            do await new Promise((resume) => setTimeout(resume, 5));
            while (document.querySelector("main").ariaBusy === "true");
            if (!document.getElementById("notice").hidden || document.querySelector(":invalid")) return;
        }
    }""")
    assert page.is_hidden("#turn"), page.inner_text("#notice")
    with page.expect_download() as download:
        page.click("#download")
    trace = Trace.load(download.value.path())
    assert (trace.seat, trace.finished, trace.replay()) == ("warehouse_1", True, None)
    # The form was left as the script had filled it in.
    scripted = Episode(task, 2, seat="warehouse_1", partners={"central_orchestrator": "adaptive"}).play(
        "script"
    )
    assert scripted.result == total_reward(page) and figure(page, "normalized") == "0"
    assert re.search("you (agreed|refused)", page.inner_text("#log"))


def test_a_warehouses_own_report_reaches_the_board(visit):
    page = visit("supplymind", "open_bargaining", 2, seat="warehouse_1")
    page.fill("[aria-label='insulin_pack: waiting']", "77")
    assert sent_by(page, "#step")["reports"]["insulin_pack"]["waiting"] == 77
    assert "77 insulin_pack" in page.inner_text("#log")


def test_the_pages_routes_keep_what_is_hidden_until_the_end(connect):
    client = connect("fleetmind", SUPPLYMIND_KEY="the host's secret")
    scene = client.post("/ui/reset?task_id=easy_dispatch&seed=5").json()
    client.headers["X-Session-Id"] = scene["session_id"]
    while not scene["done"]:
        assert {client.get(f"/ui/{path}").status_code for path in ("trace", "report", "grade")} == {409}
        scene = client.post(
            "/ui/step", json={"action": scene["idle_action"], "moment": scene["moment"]}
        ).json()
    assert "played by" in client.get("/ui/report").text
    trace, case = client.get("/ui/trace").text, Episode("easy_dispatch", 5, key="the host's secret").case
    assert "case_seed" in trace and str(case.seed) not in trace and "secret" not in trace


def test_a_warehouse_is_not_shown_the_orchestrators_view(connect):
    client = connect("supplymind")
    for query in ("seat=central_depot", "seat=warehouse_1&policy=reference", "seat=warehouse_1&policy=llm"):
        assert client.post(f"/ui/reset?{query}").status_code == 400
    opened = client.post("/ui/reset?task_id=open_bargaining&seat=warehouse_1")
    client.headers["X-Session-Id"] = opened.json()["session_id"]
    for reply in (opened, client.post("/step", json={}), client.get("/state"), client.get("/ui/scene")):
        assert reply.is_success and not re.search('"(budget|track_records|free_trucks)"', reply.text)
