"""No fault passes for a move."""

import json
import re
import socket
import threading
import time
from pathlib import Path

import pytest
from support.server import completion, error, stream

from werewolf_sim import InputError, LLMAgent, RunError, load_run, run_experiment

KEY = "sk-test-0123456789abcdef"
QWEN_QUOTA = (
    "You exceeded your current quota. See https://help.aliyun.com/zh/model-studio/error-code"
)
PASSING = {
    "throttled": error(429, "Rate limit reached", "rate_limit_exceeded"),
    "qwen's quota": error(429, QWEN_QUOTA, "insufficient_quota"),
    "server error": error(500, "oops"),
    "overloaded": error(529, "Overloaded"),
    "gateway page": (502, "<html>Bad gateway</html>", {"Content-Type": "text/html"}),
    "list of errors": (503, [{"error": {"code": 503, "message": "unavailable"}}], {}),
    "error with status 200": {"error": {"code": 502, "message": "Provider returned error"}},
    "page with status 200": (200, "<html>Sign in</html>", {"Content-Type": "text/html"}),
    "blank body": "",
    "no choices": {"choices": []},
    "no message": {"choices": [{"finish_reason": "stop"}]},
    "provider gave up": {"choices": [{"message": {"content": "{"}, "finish_reason": "error"}]},
    "dripping": "DRIP",
    "dropped": "DROP",
    "hung up": "HANG UP",
    "endless": "x" * 9 * 1024**2,
    "credit held for requests in flight": error(402, "given your current in-flight requests"),
    "no spare capacity": error(498, "capacity exceeded", "capacity_exceeded"),
    "slots share the context": error(500, "Context size has been exceeded."),
    "network error": {"choices": [{"message": {"content": ""}, "finish_reason": "network_error"}]},
    "stream broke off": stream({"choices": [{"delta": {"content": '{"action": "pass"}'}}]}),
    "error in a stream": stream({"error": {"code": 502, "message": "lost"}}, "[DONE]"),
}


@pytest.mark.parametrize("fault", PASSING)
def test_passing_fault_is_retried_and_leaves_the_same_game(play_model, server, fault):
    short = {"rules": {"max_rounds": 1, "discussion_rounds": 0}}
    clean = play_model(short, "clean")
    server.requests.clear()
    server.first(PASSING[fault], PASSING[fault])
    run = play_model(short, timeout=1 if fault == "dripping" else 60)
    assert run.events.equals(clean.events)
    assert (len(server.requests), run.calls.attempts[0]) == (len(clean.calls) + 2, 3)


def test_blank_lines_before_a_reply_are_no_fault(play_model, server):
    server.first(lambda request: "\n\n" + json.dumps(completion(request)))
    assert set(play_model().calls.attempts) == {1}


def test_retry_after_is_obeyed_and_shown(werewolf, write, model, server):
    server.first(error(429, "Slow down", Retry_After=1))
    result = werewolf("run", write(games=1, agents={"m": model()}))
    assert server.times[1] - server.times[0] >= 1
    assert "Retrying in" in result.err
    assert "Slow down" in result.err


def test_lasting_fault_leaves_the_game_for_the_next_run(werewolf, write, model, server):
    server.behave = lambda request, number: error(503, "down") if number > 3 else None
    file = write(games=1, agents={"m": model(retries=2, concurrency=1)})
    assert werewolf("run", file).status == 1
    report = werewolf("report", "results/test", "--json").lines[0]
    assert (report["games"], report["unfinished"], len(server.requests)) == (0, 1, 6)
    assert "HTTP 503: down" in report["notes"][0]

    server.behave = lambda *_: None
    assert werewolf("run", file).status == 0
    run = load_run("results/test")
    assert (len(server.requests), run.games.fallbacks[0]) == (len(run.decisions) + 3, 0)


def test_server_that_never_answers_is_given_up_without_trying_every_game(play_model, server):
    server.behave = lambda *_: error(500, "down")
    with pytest.warns(UserWarning, match="HTTP 500"):
        play_model({"games": 500})
    assert len(server.requests) == 6


class Stubborn(LLMAgent):
    async def act(self, observation):
        try:
            return await self.decide(observation)
        except Exception:
            return observation.legal_actions[-1]


def test_an_agent_cannot_turn_a_fault_into_a_move(play_model, server):
    server.first(error(500, "down"))
    with pytest.warns(UserWarning, match="unfinished"):
        assert play_model(type=Stubborn, retries=0).games.empty


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "Check TEST_KEY"),
        ((400, [{"error": {"message": "API key not valid."}}], {}), "Check TEST_KEY"),
        (error(404, "The model `m` does not exist", "model_not_found"), "does not know 'm'"),
        (error(400, "Model Not Exist"), "does not know 'm'"),
        (error(429, "You exceeded your current quota.", "insufficient_quota"), "no credit"),
        (error(402, "Insufficient Balance"), "no credit"),
        (error(400, "Access denied, check your account.", "Arrearage"), "no credit"),
        ({"error": {"code": 402, "message": "Add more credits"}}, "no credit"),
        (error(429, "Limit: 50 requests per day"), "quota is used up"),
        (error(429, "Later", Retry_After=40_000), "quota is used up"),
        (error(403, "Country, region, or territory not supported"), "this country or region"),
        (error(413, "Request too large on tokens per minute (TPM): Limit 8000"), "Limit 8000"),
        (error(400, "Range of max_tokens should be [1, 8192]"), "Lower max_tokens"),
    ],
)
def test_hopeless_fault_stops_the_run_at_once(
    werewolf, write, model, server, monkeypatch, reply, advice
):
    monkeypatch.setenv("TEST_KEY", KEY)
    server.behave = lambda *_: reply
    result = werewolf("run", write(games=100, agents={"m": model(api_key_env="TEST_KEY")}))
    assert (result.status, advice in result.err, len(server.requests)) == (1, True, 1)
    stored = b"".join(path.read_bytes() for path in Path("results/test").iterdir())
    assert KEY not in result.out + result.err + stored.decode(errors="ignore")


def test_nothing_listening_stops_the_run(play_model):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(RunError, match="Nothing answers there"):
            play_model(base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1")


def test_a_misspelt_model_can_be_mended_without_a_flag(play_model, server, model):
    server.behave = lambda request, _: (
        error(404, "no such model") if request["model"] == "typo" else None
    )
    with pytest.raises(RunError):
        play_model(model="typo")
    assert len(play_model().games) == 1


def test_nearly_all_unusable_replies_stop_the_run_unless_allowed(werewolf, write, model, server):
    server.behave = lambda request, _: completion(request, "banana")
    file = write(games=1, rules={"max_rounds": 1}, agents={"m": model(concurrency=1)})
    result = werewolf("run", file)
    assert (result.status, "--allow-unusable" in result.err, len(server.requests)) == (1, True, 27)
    assert werewolf("run", file, "--allow-unusable").status == 0


def test_keys_go_only_where_they_are_meant_to(play_model, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    play_model(out="own-url")
    assert set(server.keys) == {"Bearer none"}
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.behave = lambda request, _: completion(request, echo=KEY)
    run = play_model(base_url=None)
    assert server.keys[-1] == f"Bearer {KEY}"
    assert KEY not in str(list(run.exchanges.reply))


@pytest.mark.parametrize(
    "keys",
    [
        {"api_key": KEY},
        {"api_key_env": KEY},
        {"api_key_env": "Zx8Qw3" * 5},
        {"base_url": f"http://me:{KEY}@127.0.0.1/v1"},
    ],
)
def test_key_written_in_an_experiment_is_refused_and_not_repeated(play_model, keys):
    with pytest.raises(InputError) as refusal:
        play_model(**keys)
    assert not re.search(f"{KEY}|Zx8Qw3", str(refusal.value))


def test_two_prompts_are_told_apart_before_the_run_and_in_its_report(werewolf, write, model):
    werewolf("init", "--prompts", "bold")
    agents = {"table": "heuristic", "plain": model(), "bold": model(templates="bold")}
    file = write(design="seat", background="table", games=3, agents=agents)
    unedited = werewolf("run", file, "--dry-run")
    assert "plain and bold have the same model, keys and en prompts" in unedited.err
    assert "Use games = 4" in unedited.err

    with Path("bold/en/secrets.j2").open("a", encoding="utf-8") as template:
        template.write("Be <bold>.\n")
    edited = werewolf("run", file, "--dry-run", "--games", 4)
    assert ("\n+Be <bold>." in edited.out, edited.err) == (True, "")
    assert len(set(re.findall(r"calls: about \d+", edited.out))) == 1
    werewolf("run", file, "--games", 2)
    assert "+Be &lt;bold&gt;." in Path("results/test/report.html").read_text("utf-8")


@pytest.mark.parametrize(("games", "concurrency", "reached"), [(4, 3, 3), (1, 16, 4)])
def test_games_and_sealed_questions_overlap_up_to_the_limit(
    play_model, server, games, concurrency, reached
):
    server.behave = lambda *_: time.sleep(0.03)
    play_model({"games": games, "rules": {"max_rounds": 1}}, concurrency=concurrency)
    assert reached <= server.most_in_flight <= concurrency


def test_agents_on_one_server_can_share_a_limit(model, server):
    server.behave = lambda *_: time.sleep(0.02)
    agents = {"a": model(server_concurrency=2), "b": model(), "c": model(server_concurrency=5)}
    experiment = {"board": "quick-6", "games": 3, "design": "mixed", "rules": {"max_rounds": 1}}
    run_experiment(experiment | {"agents": agents}, "run", progress=False)
    assert server.most_in_flight == 2


def test_requests_a_minute_are_limited(play_model, server):
    started = time.monotonic()
    play_model({"games": 2, "rules": {"max_rounds": 1}}, concurrency=8, requests_per_minute=1800)
    assert all(arrival - started >= n / 30 for n, arrival in enumerate(server.times))


def games_stored():
    try:
        return len(load_run("run").games)
    except InputError:
        return 0


def test_slow_model_does_not_stall_games_it_has_no_seat_in(model, server):
    others_done = threading.Event()

    def behave(request, _):
        for _ in range(600 * (request["model"] == "slow" and not others_done.is_set())):
            if games_stored() == 6:
                return others_done.set()
            time.sleep(0.05)
        return None

    server.behave = behave
    agents = {"slow": model(model="slow", concurrency=1), "fast": model(concurrency=1)}
    matchups = [["slow", "fast"], ["fast", "fast"]]
    experiment = {"board": "quick-6", "games": 12, "rules": {"max_rounds": 1}, "matchups": matchups}
    run_experiment(experiment | {"agents": agents}, "run", progress=False)
    assert others_done.is_set()


SLOW_AGENT = """
import pathlib, time
from werewolf_sim import RandomAgent, load_run

class Slow(RandomAgent):
    def act(self, observation):
        for _ in range(600 * (not pathlib.Path("released").exists())):
            if len(load_run("run").games) >= 4:
                pathlib.Path("released").touch()
                break
            time.sleep(0.05)
        return super().act(observation)
"""


@pytest.mark.parametrize("partner", ["bot", "m"])
def test_slow_plain_agent_does_not_stall_games_it_has_no_seat_in(model, partner):
    Path("slow.py").write_text(SLOW_AGENT, "utf-8")
    agents = {"slow": "slow.py:Slow", "bot": "random", "m": model()}
    matchups = [["slow", partner], [partner, partner]]
    experiment = {"board": "quick-6", "games": 8, "rules": {"max_rounds": 1}, "matchups": matchups}
    run_experiment(experiment | {"agents": agents}, "run", workers=2, progress=False)
    assert Path("released").exists()
