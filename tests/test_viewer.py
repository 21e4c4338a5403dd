"""The viewer, in a real Chromium."""

import json
import os
import shutil
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support.server import completion, legal_move

from werewolf_sim import run_experiment
from werewolf_sim.web.viewer import open_server

pytestmark = pytest.mark.slow
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
HOSTILE = '</script><img src=x onerror="document.title=1">=1+1 \x1b[31m查杀'
SHOWN = HOSTILE.replace("\x1b", "\\u001b")


@contextmanager
def serving(folder):
    with open_server(Path(folder), 0) as viewer:
        threading.Thread(target=viewer.serve_forever, args=(0.01,), daemon=True).start()
        yield viewer
        viewer.shutdown()


@pytest.fixture
def browse():
    """Playwright keeps an event loop running, so it is open only inside a `with`."""
    if not (CHROMIUM or os.environ.get("WEREWOLF_REQUIRE_CHROMIUM")):
        pytest.skip("no Chromium on PATH")

    @contextmanager
    def opened(url, **options):
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=CHROMIUM).new_page(**options)
            problems = []
            page.on("pageerror", lambda error: problems.append(error))
            page.on(
                "request",
                lambda r: (
                    r.url.startswith(("http://127.0.0.1", "file:", "data:"))
                    or problems.append(r.url)
                ),
            )
            page.goto(url)
            yield page
            assert problems == []

    return opened


@pytest.fixture
def hostile(play_model, server):
    def behave(request, number):
        move = json.loads(legal_move(request)) | {
            "text": HOSTILE,
            "reasoning": HOSTILE,
            "claim": "seer",
        }
        return completion(request, "junk" if 4 < number <= 7 else json.dumps(move))

    server.behave = behave
    return play_model({"games": 2}).path


def test_only_its_own_host_name_is_answered(bots):
    with serving(bots.path) as viewer:
        assert viewer.server_address[0] == "127.0.0.1"

        def status(path, host):
            connection = HTTPConnection("127.0.0.1", viewer.server_port)
            connection.request("GET", path, headers={"Host": f"{host}:{viewer.server_port}"})
            return connection.getresponse().status

        assert [status("/data/run", host) for host in ("localhost", "example.org")] == [200, 403]
        for path in ("/run.sqlite", "/data/game?game=x", "/data/game?game=1&view=13"):
            assert status(path, "localhost") == 404


def test_filters_and_search_lead_to_a_speech(bots, browse):
    with serving(bots.path) as viewer, browse(viewer.url) as page:
        expect(page.locator(".game")).to_have_count(40)
        page.get_by_label("Any agent").select_option("heuristic")
        expect(page.locator(".game")).to_have_count(30)
        page.get_by_label("Any role").select_option("seer")
        expect(page.locator(".game")).to_have_count(20)
        page.get_by_label("Any winner").select_option("good")
        expect(page.locator(".game")).to_have_count(
            len(bots.games.query("good == 'heuristic' and winner == 'good'"))
        )
        page.get_by_role("searchbox").fill("SEER HERE")
        page.keyboard.press("Enter")
        page.locator(".hit").first.click()
        expect(page.locator(".step.current .said")).to_contain_text("Seer here")
        expect(page.locator(".step.current")).to_be_in_viewport()


def test_stepping_views_language_and_theme(bots, browse):
    seats = bots.seats.query("game == 4")
    with serving(bots.path) as viewer, browse(viewer.url + "#game=4") as page:
        expect(page.locator(".seat .token.wolf")).to_have_count(4)
        assert page.locator(".statement.lie").count() > 0
        assert page.locator(".strip .column").count() == len(
            bots.speeches.query("game == 4 and phase != 'night'")
        )
        page.keyboard.press("ArrowDown")
        expect(page.locator(".step.current")).to_contain_text("to the pack")
        page.keyboard.press("End")
        expect(page.locator(".seat.dead")).to_have_count(12 - int(seats.survived.sum()))

        page.locator(".strip .column").nth(2).click()
        said = page.locator(".step.current .said").inner_text()
        page.get_by_label("Whose view").select_option("public")
        expect(page.locator(".step.secret, .statement.lie, .seat .token.wolf")).to_have_count(0)
        expect(page.locator(".step.current .said")).to_have_text(said)
        page.get_by_label("Whose view").select_option(
            str(seats.query("role == 'seer'").seat.iloc[0])
        )
        expect(page.locator(".is-check").first).to_be_visible()
        expect(page.locator(".is-attack")).to_have_count(0)

        page.locator(".language").click()
        expect(page.locator("h2").first).to_have_text("第1夜")
        page.locator(".theme").click()
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 22, 27)"


def check_hostile_game(page):
    expect(page.locator(".bubble .said").first).to_have_text(SHOWN)
    expect(page.locator(".thought .said").first).to_have_text(SHOWN)
    page.locator(".prompt").first.click()
    expect(page.locator("dialog")).to_contain_text("# Your secrets")
    expect(page.locator("dialog .reply").first).to_contain_text("onerror")
    page.keyboard.press("Escape")
    assert (page.locator("img").count(), page.title()[:4]) == (0, "Game")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_hostile_speech_stays_text_on_a_phone(hostile, browse):
    with (
        serving(hostile) as viewer,
        browse(viewer.url, viewport={"width": 375, "height": 700}) as page,
    ):
        page.get_by_role("checkbox").check()
        expect(page.locator(".game")).to_have_count(1)
        page.get_by_role("searchbox").fill("查杀")
        page.keyboard.press("Enter")
        expect(page.locator("mark").first).to_have_text("查杀")
        page.locator(".hit").first.click()
        expect(page.locator(".fallback")).to_have_count(1)
        check_hostile_game(page)


def test_one_game_as_a_single_file(hostile, browse, werewolf):
    assert werewolf("show", hostile, 1, "--html", "game.html").status == 0
    with browse(Path("game.html").resolve().as_uri()) as page:
        check_hostile_game(page)


def test_file_for_one_seat_holds_nothing_else(bots, werewolf):
    villager = bots.seats.query("game == 4 and role == 'villager'").seat.iloc[0]
    werewolf("show", bots.path, 4, "--seat", villager, "--html", "game.html")
    data = Path("game.html").read_text("utf-8").partition('id="boot">')[2].partition("</script>")[0]
    (view,) = json.loads(data)["file"]["views"].values()
    assert [step["kind"] for step in view["steps"] if step["secret"]] == ["dealt"]
    assert {step["id"] for step in view["steps"]} == {view["agents"]}


def test_a_run_that_is_still_going_can_be_viewed(model, server):
    seen = []

    def look(request, number):
        with serving("run") as viewer:
            connection = HTTPConnection("127.0.0.1", viewer.server_port)
            connection.request("GET", "/data/games")
            seen.append(len(json.load(connection.getresponse())["games"]))

    server.behave = look
    rules = {"max_rounds": 1, "discussion_rounds": 0}
    experiment = {
        "board": "quick-6",
        "games": 2,
        "rules": rules,
        "agents": {"m": model(concurrency=1)},
    }
    run_experiment(experiment, "run", progress=False)
    assert (seen[0], seen[-1]) == (0, 1)
