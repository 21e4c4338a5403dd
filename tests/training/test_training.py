"""The public pieces of a model agent, backends of one's own, the text environment and training data."""

import json
from pathlib import Path

import pytest
from support.server import legal_move
from support.table import record

from werewolf_sim import (
    Game,
    IllegalActionError,
    InputError,
    LLMAgent,
    RunError,
    load_run,
    make_prompt,
    read_reply,
)
from werewolf_sim.training import TextEnv

BACKEND = """
from pathlib import Path
from support.server import legal_move
from werewolf_sim.plugins import Backend, Generation

class Mine(Backend):
    name = "mine"
    faults = [ConnectionError("down")]

    def generate(self, messages, schema, max_tokens):
        if self.extra_body.get("flaky") and self.faults:
            raise self.faults.pop()
        if Path("broken").exists():
            raise KeyError("sk-abc123def456ghi")
        with open("calls.txt", "a") as log:
            log.write(f"{self.model} {self.temperature} {max_tokens} {bool(schema)}\\n")
        return Generation("<think>hm</think>" + legal_move({"messages": messages}), 5000, 10)
"""


def reply_to(messages):
    return legal_move({"messages": messages})


def play_out(episode, policy=reply_to):
    while not episode.over:
        episode.step(policy(episode.messages()))
    return episode


def test_a_loop_of_ones_own_sends_what_the_llm_agent_does(play_model, server):
    run = play_model({"language": "zh"}, style="direct", persona="急躁")
    game = run.game(1, at=1)
    for request in server.requests:
        if not game.over:
            view = game.observe(game.pending[0])
            thoughts = request["messages"][1]["content"].partition("你之前的想法")[1]
            assert (
                thoughts or make_prompt(view, "zh", "direct", persona="急躁") == request["messages"]
            )
            game.act(view.seat, read_reply(legal_move(request), view))
    assert game.events == run.game(1).events
    with pytest.raises(InputError, match="Did you mean 'coached'"):
        make_prompt(run.game(1, at=1).observe(1), style="coach")


def test_an_override_of_chat_gets_every_call(play_model, server):
    class Polite(LLMAgent):
        async def chat(self, messages, schema=None):
            if "Vote for" in messages[-1]["content"]:
                return '{"action": "pass"}'
            return await super().chat([{"role": "system", "content": "Please."}, *messages], schema)

    run = play_model({"rules": {"max_rounds": 1}}, type=Polite)
    assert {request["messages"][0]["content"] for request in server.requests} == {"Please."}
    assert (len(run.votes), run.games.fallbacks[0]) == (0, 0)


def test_a_plugins_backend_is_stored_resumed_retried_and_budgeted(werewolf, write):
    Path("mine.py").write_text(BACKEND, "utf-8")
    keys = {
        "model": "x",
        "temperature": 0.5,
        "max_tokens": 99,
        "price": {"input": 200, "output": 0},
    }
    agent = {"type": "llm", "backend": "Mine", "backoff": 0, "extra_body": {"flaky": True}} | keys
    file = write(plugins=["mine.py"], agents={"m": agent}, games=1)
    assert "budget is spent" in werewolf("run", file, "--budget-usd", 3).err
    Path("broken").touch()
    error = werewolf("run", file).err
    assert "KeyError: '[key]' (mine.py, line 14)" in error
    Path("broken").unlink()
    assert werewolf("run", file).status == 0
    run = load_run("results/test")
    assert Path("calls.txt").read_text("utf-8").splitlines() == ["x 0.5 99 True"] * len(
        run.decisions
    )
    assert (set(run.calls.cost), run.calls.attempts[0]) == ({1}, 2)
    assert run.decisions.reasoning[0].startswith("hm")
    assert run.game(1).over  # It replays without the plug-in, which holds no rule.
    assert (
        "Did you mean 'mine'"
        in werewolf(
            "run", write(plugins=["mine.py"], agents={"m": agent | {"backend": "mien"}})
        ).err
    )


def test_a_groups_episodes_differ_only_by_what_the_learners_do():
    env = TextEnv("standard-9", learners=["seer", "wolves"])
    one, twin, silent = env.group(3, seed=4)
    assert {one.game.roles[seat - 1] for seat in one.learners} == {"seer", "werewolf"}
    assert one.messages() == silent.messages() == make_prompt(one.game.observe(one.pending[0]))
    assert play_out(one).game.events == play_out(twin).game.events
    assert play_out(silent, lambda _: '{"action": "pass"}').game.events != one.game.events
    assert one.rewards == pytest.approx(
        {
            seat: one.won[seat] + sum(s.reward for s in one.steps if s.seat == seat)
            for seat in one.learners
        }
    )
    assert set(one.won.values()) == {True, False}
    with pytest.raises(IllegalActionError, match="is over"):
        one.step("")


def test_an_unusable_reply_is_a_pass_at_the_stated_penalty():
    episode = TextEnv("quick-6", learners="seer", penalty=0.25).reset(1)
    step = episode.step("I would rather not.")
    assert (step.action.action, step.action.fallback, step.reward) == ("pass", "malformed", -0.25)
    assert episode.conversation()[-1]["content"].startswith(step.error)


def test_a_learner_always_gets_a_move():
    env = TextEnv("mini-mafia-4", learners="villager")
    assert all(env.reset(seed).pending for seed in range(5))
    assert all(TextEnv("mini-mafia-4").reset(seed).pending for seed in range(12))


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_conversation_only_grows_and_holds_just_the_seats_own_events(language):
    episode = TextEnv("standard-9", learners=["witch", "werewolf"], language=language).reset(2)
    chats = {seat: [] for seat in episode.learners}
    while not episode.over:
        seat, chat = episode.pending[0], episode.conversation()
        assert chat[: len(chats[seat])] == chats[seat]
        assert [m["role"] for m in chat] == ["system", "user"] + ["assistant", "user"] * (
            len(chat) // 2 - 1
        )
        text, view = "\n".join(m["content"] for m in chat[1::2]), episode.game.observe(seat)
        narrator = episode._prompter.narrator
        seen = {narrator.line(event) for event in view.events if event.kind != "dealt"}
        hidden = {narrator.line(event) for event in episode.game.events} - seen
        assert [line for line in seen if line not in text] == []
        assert [line for line in hidden if line in text] == []
        chats[seat] = [*chat, {"role": "assistant", "content": reply_to(chat)}]
        episode.step(reply_to(chat))
    assert {seat: episode.conversation(seat) for seat in chats} == chats


@pytest.mark.parametrize("task", ["vote", "deceive", "persuade"])
def test_a_moves_score_is_the_quizzes_in_a_problem_and_in_an_episode(bots, task):
    env = TextEnv("standard-12", move_weight=2, listener="fitted")
    problems, scores = env.problems(bots, task, limit=4), []
    for problem in problems:
        key = f"game == {problem.game} and decision == {problem.decision}"
        made, said = bots.decisions.query(key).iloc[0], bots.speeches.query(key).text
        move = (
            {"action": made.action, "text": said.sum() or None}
            if task != "vote"
            else {"vote": int(made.target)}
        )
        step = problem.step(json.dumps(move))
        assert step == env.reset(position=bots.game(problem.game, at=problem.decision)).step(
            json.dumps(move)
        )
        assert step.reward == pytest.approx(2 * (step.score - step.baseline))
        scores.append(step.score)
    quiz = bots.quiz(
        "random", task=task, listener="fitted" if task != "vote" else None, limit=4, progress=False
    )
    assert sum(scores) / 4 == pytest.approx(
        quiz["original_accuracy" if task == "vote" else "original_score"]
    )


def test_a_model_among_the_others_is_paid_once_and_within_its_budget(model, server):
    others = model(price={"input": 100, "output": 0})
    with pytest.raises(InputError, match="needs out"):
        TextEnv("quick-6", others=others)
    with (
        TextEnv("quick-6", others=others, out="calls", budget_usd=0.3) as env,
        pytest.raises(RunError, match="budget"),
    ):
        play_out(env.reset(1))
    with TextEnv("quick-6", others=others, out="calls") as env:
        episode = play_out(env.reset(1))
    assert len(server.requests) == len(load_run("calls").calls) > len(episode.steps)
    assert len({json.dumps(request["messages"]) for request in server.requests}) == len(
        server.requests
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"learners": "cupid"}, "names no seat"),
        ({"learners": [13]}, "1 to 12"),
        ({"penalty": -1}, "from 0 up"),
    ],
)
def test_a_faulty_environment_names_its_fault(keys, message):
    with pytest.raises(InputError, match=message):
        TextEnv(**keys)
    with pytest.raises(InputError, match="not over"):
        TextEnv().reset(position=Game)


def test_training_rows_carry_their_details_and_labels(werewolf, bots):
    own = ("--role", "hunter", "--agent", "heuristic", "--details")
    chat, kto = (werewolf("export", bots.path, table, *own).lines for table in ("chat", "kto"))
    won = bots.seats.set_index(["game", "seat"]).won
    for plain, row in zip(chat, kto, strict=True):
        assert plain["messages"] == row["prompt"] + row["completion"]
        assert (
            row["label"]
            == row["reward"]
            == won[row["game"], row["seat"]]
            == (plain["outcome"] == "won")
        )
    by_score = werewolf("export", bots.path, "kto", *own, "--label", "score").lines
    assert {row["label"] for row in by_score} == {True, False}
    assert all(row["label"] == (row["score"] > row["baseline"]) for row in by_score)


@pytest.mark.parametrize(
    "token", ["<|im_end|>", "[INST]", "</s>", "[TOOL_CALLS]", "[gMASK]", "[|user|]", "◁think▷"]
)
@pytest.mark.parametrize("table", ["chat", "kto"])
def test_a_chat_templates_token_reaches_no_prompt_and_no_target(werewolf, table, token):
    data = record("WSVVV", "kill 3; 2,4 vote 1")
    said = {"text": f"Hello {token} [sic]", "reasoning": token}
    data["decisions"].append({"round": 1, "seat": 2, "action": "speak"} | said)
    Path("game.json").write_text(json.dumps(data), "utf-8")
    werewolf("referee", "game.json", "--out", "run")
    text = werewolf("export", "run", table).out
    assert text.count("[sic]") > 1 and token not in text


def test_wolfs_speech_earns_nothing_unless_a_listener_is_named(bots, werewolf):
    with pytest.raises(InputError, match="listener="):
        TextEnv().problems(bots, "deceive")
    (problem,) = TextEnv(listener="fitted").problems(bots, "deceive", limit=1)
    episode = TextEnv().reset(position=bots.game(problem.game, at=problem.decision))
    step = episode.step('{"action": "speak", "text": "I am a werewolf."}')
    assert (step.score, step.reward, problem.step('{"speak": "I am a wolf."}').reward < 0) == (
        None,
        0,
        True,
    )

    words = (
        "export",
        bots.path,
        "kto",
        "--role",
        "werewolf",
        "--agent",
        "random",
        "--label",
        "score",
    )
    assert '"speak' not in str([row["completion"] for row in werewolf(*words).lines])


def test_model_listens_in_training_and_hears_silence_once(bots, model, server):
    with TextEnv(listener=model(), out="calls") as env:
        (problem,) = env.problems(bots, "deceive", limit=1)
        steps = [problem.step(f'{{"action": "speak", "text": "Take {n}."}}') for n in range(2)]
    assert steps[0].baseline == steps[1].baseline
    assert len(server.requests) == 3 * sum("Take 0." in str(asked) for asked in server.requests) > 0


def test_the_drawn_learner_is_never_the_victim_of_a_scripted_opening():
    env = TextEnv("mini-mafia-4")
    assert all(env.reset(seed).pending for seed in range(12))
