"""The viewer, in a real Chromium."""

import asyncio
import json
import re
import shlex
import shutil
import threading
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect
from support.browser import PHONE, browse
from support.internals import in_thread, open_server
from support.server import completion, legal_move
from support.table import record

from werewolf_sim import RandomAgent, RunError, load_run, run_experiment

pytestmark = pytest.mark.slow
HOSTILE = '</script><img src=x onerror="document.title=1">=1+1 \x1b[31m查杀'
SHOWN = HOSTILE.replace("\x1b", "\\u001b")


@contextmanager
def serving(folder):
    with open_server(Path(folder), 0) as viewer:
        thread = threading.Thread(target=lambda: asyncio.run(viewer.serve()), daemon=True)
        thread.start()
        try:
            yield viewer
        finally:
            viewer.shutdown()
            thread.join()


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
        assert viewer.address == "127.0.0.1"

        def status(path, host):
            connection = HTTPConnection("127.0.0.1", viewer.port)
            connection.request("GET", path, headers={"Host": f"{host}:{viewer.port}"})
            return connection.getresponse().status

        assert [status("/data/run", host) for host in ("localhost", "example.org")] == [200, 403]
        for path in ("/run.sqlite", "/data/game?game=x", "/data/game?game=1&view=13"):
            assert status(path, "localhost") == 404


@pytest.mark.parametrize(
    ("query", "count", "exact"), [("pages=2&q=", 40, True), ("pages=2&role=seer", 11, False)]
)
def test_only_a_filtered_count_is_cut_short(bots, monkeypatch, query, count, exact):
    monkeypatch.setattr("werewolf_sim.web.search._SECONDS_OF_COUNTING", -1)
    monkeypatch.setattr("werewolf_sim.web.viewer._PAGE_OF_GAMES", 5)
    with serving(bots.path) as viewer:
        found = json.load(urlopen(f"{viewer.url}data/games?{query}"))
    assert [game["game"] for game in found["games"]] == list(range(1, 11))
    assert (found["more"], found["count"], found["exact"]) == (True, count, exact)


def test_filters_and_search_lead_to_a_speech(bots):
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


def test_stepping_views_language_and_theme(bots):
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


def test_hostile_speech_stays_text_on_a_phone(hostile):
    with (
        serving(hostile) as viewer,
        browse(viewer.url, **PHONE) as page,
    ):
        page.get_by_role("checkbox").check()
        expect(page.locator(".game")).to_have_count(1)
        page.get_by_role("searchbox").fill("查杀")
        page.keyboard.press("Enter")
        expect(page.locator("mark").first).to_have_text("查杀")
        page.locator(".hit").first.click()
        expect(page.locator(".fallback")).to_have_count(1)
        check_hostile_game(page)


def test_one_game_as_a_single_file(hostile, werewolf):
    assert werewolf("show", hostile, 1, "--html", "game.html").status == 0
    with browse(Path("game.html").resolve().as_uri()) as page:
        check_hostile_game(page)


def test_a_file_returns_from_the_first_seat_to_the_moderator(bots, werewolf):
    werewolf("show", bots.path, 4, "--html", "game.html")
    with browse(Path("game.html").resolve().as_uri()) as page:
        for view, charts in (("1", 0), ("moderator", 1)):
            page.get_by_label("Whose view").select_option(view)
            expect(page.locator(".unmeasured")).to_have_count(charts)


def test_file_for_one_seat_holds_nothing_else(bots, werewolf):
    villager = bots.seats.query("game == 4 and role == 'villager'").seat.iloc[0]
    werewolf("show", bots.path, 4, "--seat", villager, "--html", "game.html")
    data = Path("game.html").read_text("utf-8").partition('id="boot">')[2].partition("</script>")[0]
    (view,) = json.loads(data)["file"]["views"].values()
    assert [step["kind"] for step in view["steps"] if step["secret"]] == ["dealt"]
    assert {step["id"] for step in view["steps"]} == {view["agents"]}


def test_the_list_keeps_its_place_its_phrase_and_the_focus():
    experiment = {"board": "quick-6", "games": 120, "agents": {"a": "random", "b": "heuristic"}}
    run = run_experiment(experiment, "run", workers=1, progress=False)
    with serving("run") as viewer, browse(viewer.url) as page:
        page.get_by_text("Show more").click()
        page.locator(".summary").nth(79).scroll_into_view_if_needed()
        page.wait_for_timeout(100)
        scroll = page.evaluate("scrollY")
        page.locator(".summary").nth(79).click()
        expect(page.locator(".bar")).to_contain_text("Game 80")
        page.go_back()
        expect(page.locator(".game")).to_have_count(100)
        assert page.evaluate("scrollY") == scroll > 1000

        chosen = {
            "Any agent": "b",
            "Any opponent": "a",
            "Either side": "wolves",
            "Won or lost": "won",
        }
        for label, value in chosen.items():
            page.get_by_label(label).select_option(value)
        wanted = run.games.query("wolves == 'b' and good == 'a' and winner == 'wolves'")
        expect(page.locator(".count")).to_have_text(f"{len(wanted)} games match")
        page.get_by_role("searchbox").fill("Player")
        page.get_by_label("Deal").fill(str(wanted.deal.iloc[0]))
        page.keyboard.press("Enter")
        expect(page.locator(".count")).to_have_text("1 game matches")
        expect(page.get_by_role("searchbox")).to_have_value("Player")
        expect(page.get_by_label("Deal")).to_be_focused()


def test_a_cell_of_the_report_opens_its_games(bots):
    with serving(bots.path) as viewer, browse(viewer.url) as page:
        page.get_by_role("link", name="Report").click()
        page.wait_for_url("**/report")  # This waits until the whole page has loaded.
        games = page.locator("table a").first.inner_text()
        page.locator("table a").first.click()
        expect(page.locator(".count")).to_have_text(f"{games} games match")


def test_the_list_returns_to_its_place_and_a_bad_filter_leaves_no_result():
    keys = {"board": "quick-6", "games": 120, "agents": {"bot": "random"}}
    run_experiment(keys, "run", workers=1, progress=False)
    with serving("run") as viewer, browse(viewer.url) as page:
        page.locator(".more").click()
        row = page.locator(".summary").nth(80)
        row.scroll_into_view_if_needed()
        row.click()
        page.keyboard.press("End")
        for go_back in (
            lambda: page.locator(".home").click(),
            page.reload,
            lambda: page.locator(".language").click(),
            lambda: (
                page.locator(".report").click(),
                page.wait_for_url("**/report"),
                page.go_back(),
            ),
        ):
            go_back()
            expect(row).to_be_in_viewport()
        page.goto(viewer.url + "#deal=0")
        expect(page.locator(".count [role=alert]")).to_be_visible()
        expect(page.locator(".game")).to_have_count(0)


def test_the_game_that_crashed_is_marked_and_says_why():
    class Brittle(RandomAgent):
        def act(self, observation):
            return super().act(observation) if observation.phase == "night" else 1 / 0

    with pytest.raises(RunError):
        run_experiment({"agents": {"b": {"type": Brittle}}}, "run", workers=1, progress=False)
    with serving("run") as viewer, browse(viewer.url) as page:
        page.get_by_text("Crashed").click()
        expect(page.locator(".crash")).to_contain_text("ZeroDivisionError")


def test_a_quiz_opens_each_position_as_its_seat_saw_it(bots, werewolf):
    shutil.copytree(bots.path, "run", ignore=shutil.ignore_patterns("quiz"))
    werewolf("quiz", "run", "--agent", "bayes", "--agent", "random", "--limit", 30)
    positions = json.loads(Path("run/quiz/vote.json").read_text("utf-8"))["positions"]
    split = [p for p in positions if p["answers"][0]["target"] != p["answers"][1]["target"]]
    with serving("run") as viewer, browse(viewer.url) as page:
        page.get_by_role("link", name="Quiz · vote").click()
        page.get_by_label("All positions").select_option("disagree")
        expect(page.locator(".position")).to_have_count(len(split))
        page.locator(".position").first.click()
        expect(page.get_by_label("Whose view")).to_have_value(str(split[0]["seat"]))
        expect(page.locator(".step.current .quiz-answers .thought")).to_have_count(3)
        expect(page.locator(".step.later .ballot").first).to_be_hidden()


def test_a_ballot_says_why_its_leader_stays(werewolf):
    refereed(werewolf, record("WWSVVVV", "1,2 vote 4", exile_needs="majority"))
    with serving("run") as viewer, browse(viewer.url + "#game=1") as page:
        expect(page.locator(".ballot .short")).to_contain_text("more than half the living")


def moment(page):
    return page.locator(".step.current").inner_text()


def test_a_seat_is_shown_nothing_of_what_comes_later(bots):
    villager = bots.seats.query("game == 4 and role == 'villager'").seat.iloc[0]
    with serving(bots.path) as viewer, browse(f"{viewer.url}#game=4&view={villager}") as page:
        expect(page.locator(".step.current")).to_contain_text("is dealt")
        expect(page.locator(".strip .column, .meter, .chances, .turning")).to_have_count(0)
        for _ in range(3):
            page.keyboard.press("ArrowDown")
        expect(page.locator(".strip .column")).to_have_count(3)
        visible = page.locator(".step").evaluate_all(
            "steps => steps.filter(s => s.checkVisibility({visibilityProperty: true})).at(-1).className"
        )
        assert "current" in visible
        assert not page.evaluate("window.find('wins') || window.find('wolves win')")


def test_the_moment_follows_scrolling_and_outlasts_a_change_of_view_or_language(bots):
    seer = str(bots.seats.query("game == 4 and role == 'seer'").seat.iloc[0])
    with serving(bots.path) as viewer, browse(viewer.url + "#game=4") as page:
        expect(page.locator(".seat.dead")).to_have_count(0)
        page.locator(".is-game_over").scroll_into_view_if_needed()
        expect(page.locator(".seat.dead").first).to_be_visible()
        place = page.url
        page.locator(".language").click()
        expect(page.locator("html")).to_have_attribute("lang", "zh")
        expect(page.locator(".step.current")).to_be_in_viewport()
        assert page.url == place
        page.locator(".language").click()

        page.locator(".is-check").last.click()
        check = moment(page).partition("\n")[0]
        for view in ("public", seer):
            page.get_by_label("Whose view").select_option(view)
            expect(page.locator(".step.current")).to_contain_text(
                "Night" if view == "public" else check
            )
        page.keyboard.press("ArrowLeft")
        page.keyboard.press("ArrowRight")
        page.get_by_label("Whose view").select_option("moderator")
        expect(page.locator(".step.current .anchor")).to_contain_text("#")
        assert moment(page).startswith(check)


def test_a_chance_is_drawn_once_measured_and_a_marked_move_offers_a_fork_that_runs(werewolf):
    moves = "kill 6; 3 check 1; 3 speak claim=seer call=1; 3,4,5,7 vote 1"
    refereed(werewolf, record("WWSTVVV", moves, "kill 5; 3 check 2; 4 poison 3", "kill 4"))
    with serving(Path("run")) as viewer, browse(viewer.url + "#game=1") as page:
        offered = page.locator(".unmeasured code").inner_text()
        expect(page.locator(".chances")).to_have_count(0)
        assert werewolf(*shlex.split(offered)[1:], "--replays", 40).status == 0
        page.reload()
        page.locator(".chances button").last.click()
        command = page.locator(".step.current .turning code").inner_text()
        page.get_by_label("Whose view").select_option("public")
        expect(page.locator(".chances, .turning, .unmeasured")).to_have_count(0)
    assert werewolf(*shlex.split(command)[1:-1], "fork", "--games", 2).status == 0
    with serving(Path("fork")) as viewer, browse(viewer.url + "#game=1") as page:
        expect(page.locator(".origin")).to_contain_text("Forked from game 1 of run")


def refereed(werewolf, game):
    Path("game.json").write_text(json.dumps(game), "utf-8")
    assert werewolf("referee", "game.json", "--out", "run").status == 0


def test_ballots_duels_and_the_ending_say_what_happened(werewolf):
    refereed(
        werewolf,
        record(
            "WWCSNVVVV",
            "3 link 6+7; kill 8; 4 stand; 4 vote 9; 5 vote 1; 6 vote 2",
            "kill 3; 5 duel 1",
            "5 vote 2",
            sheriff=True,
        ),
    )
    with serving("run") as viewer, browse(viewer.url + "#game=1") as page:
        ballot = page.locator(".ballot").first
        expect(ballot).to_contain_text("counts as 1.5")
        expect(ballot.locator(".voter small")).to_have_count(8)
        expect(page.locator(".winners .heart")).to_have_count(2)
        expect(page.locator(".losers")).to_have_text(re.compile("Lost1werewolf2werewolf"))
        page.get_by_label("Whose view").select_option("public")
        expect(page.locator(".chances")).to_have_count(0)
        while not page.locator(".current.is-duel").count():
            page.get_by_label("Next").click()
        expect(page.locator(".seat .card").nth(0)).to_have_text("wolf")
        expect(page.locator(".seat .card").nth(4)).to_have_text("knight")


def test_a_phone_keeps_the_table_and_the_start_of_a_long_speech(werewolf):
    game = record("WWSVVV", "kill 4; 3 speak; 5 speak; 3 vote 1; 5 vote 2")
    for decision in game["decisions"][1:3]:
        decision["text"] = "A long speech. " * 130
    refereed(werewolf, game)
    with serving("run") as viewer, browse(viewer.url + "#game=1", **PHONE) as page:
        expect(page.locator(".tie")).to_have_text("Tied: Player 1, Player 2")
        for _ in range(2):
            page.keyboard.press("ArrowDown")
        table, speaker = (page.locator(each).bounding_box() for each in (".table", ".current .who"))
        assert 0 < table["y"] < table["y"] + table["height"] <= speaker["y"] < 300


def test_every_call_opens_and_back_closes_it_on_a_page_without_english(hostile, server):
    with serving(hostile) as viewer, browse(viewer.url + "#game=1") as page:
        expect(page.locator(".seat .model")).to_have_count(6)
        expect(page.locator(".reasked")).to_have_count(
            len(
                load_run(hostile)
                .calls.query("game == 1")
                .groupby("decision")
                .filter(lambda own: len(own) > 1)
                .decision.unique()
            )
        )
        expect(page.locator(".prompt")).to_have_count(
            len(load_run(hostile).calls.query("game == 1"))
        )
        page.locator(".language").click()
        expect(page.locator(".bar")).to_contain_text("第1局")
        page.locator(".thought:has(.reasked) .prompt").nth(1).click()
        expect(page.locator("dialog")).to_contain_text("Try again")
        # What is left out is the players' own text, and the names of the run, board and agents.
        given = (
            ".said, pre, code, .home, .wide, .card small, .who .muted, .language, .chances button"
        )
        page.locator(given).evaluate_all("all => all.forEach(each => each.remove())")
        text = page.locator(".frame, dialog").all_text_contents()
        assert re.findall("[A-Za-z]{2,}", " ".join(text)) == []
        page.go_back()
        expect(page.locator("dialog")).to_have_count(0)
        expect(page.locator(".bar")).to_contain_text("第1局")


def test_a_live_run_shows_its_state_and_its_games_as_they_go(model, server):
    allowed = threading.Semaphore(3)
    server.behave = lambda request, number: None if allowed.acquire() else 0
    agents = {"m": model(concurrency=1, price={"input": 1, "output": 1})}
    experiment = {"board": "quick-6", "games": 1, "agents": agents}
    playing = in_thread(lambda: run_experiment(experiment, "run", progress=False))
    while len(server.requests) < 4:
        time.sleep(0.05)
    with serving("run") as viewer, browse(viewer.url) as page:
        expect(page.locator(".run")).to_have_text(
            re.compile(r"Running0 of 1 games stored3 calls · \$0.00")
        )
        page.locator(".under-way .summary").click()
        expect(page.locator(".so-far")).to_be_visible()
        page.locator(".prompt").first.dispatch_event("click")
        expect(page.locator("dialog")).to_be_visible()
        allowed.release(1000)
        playing.result()
        for _ in range(2):  # The page has heard of the end, and must not forget it.
            page.wait_for_event("response", lambda response: "/data/run" in response.url)
        page.get_by_role("button", name="Close").click()
        expect(page.locator(".is-game_over")).to_be_visible()
        page.go_back()
        expect(page.locator(".run")).to_contain_text("Finished")
        expect(page.locator(".games .game")).to_have_count(1)
        expect(page.locator(".under-way .game")).to_have_count(0)
