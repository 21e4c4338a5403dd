"""The `llm` agent against a server that answers as real ones do."""

import json
from itertools import pairwise, product
from os.path import commonprefix
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from support.internals import ModelOptions, Prompter, PromptStyle, question_schema, with_object_root
from support.server import completion, error, legal_move
from support.table import play

from werewolf_sim import LLMAgent, RunError, load_run, read_reply

REFLECTIVE = f"{Path(__file__).parents[2] / 'experiments/agents/reflective.py'}:Reflective"


def says(content, **more):
    return lambda request: completion(request, content, **more)


def text_of(request):
    return "".join(message["content"] for message in request["messages"])


def test_every_reply_is_stored_with_its_tokens_cost_and_exact_prompt(play_model, server):
    run = play_model(price={"input": 1, "cached_input": 0.1, "output": 2})
    assert list(run.exchanges.request) == server.requests
    assert len(run.calls) == len(run.decisions)
    call = run.calls.iloc[0]
    fresh = call.prompt_tokens - call.cached_tokens
    assert call.cost == pytest.approx((fresh + 0.1 * call.cached_tokens + 2 * 20) / 1e6)
    assert (call.model, call.outcome) == ("m-served", "ok")


def test_parameters_are_passed_through(play_model, server):
    play_model(temperature=0.3, max_tokens=77, extra_body={"top_k": 5})
    assert {(r["temperature"], r["max_tokens"], r["top_k"]) for r in server.requests} == {
        (0.3, 77, 5)
    }


def test_reasoning_reaches_its_own_seat_and_no_other(play_model, server):
    server.behave = lambda r, n: completion(r, f"<think>deep-{n}-</think>{legal_move(r)}")
    run = play_model()
    author = {
        thought: row.seat for row in run.decisions.itertuples() for thought in row.reasoning.split()
    }
    recalled = [
        (author[thought], row.seat)
        for row in run.exchanges.itertuples()
        for thought in author
        if thought in text_of(row.request)
    ]
    assert len(recalled) > 10
    assert all(writer == reader for writer, reader in recalled)


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_thinking_in_a_field_of_its_own_is_stored(play_model, server, field):
    server.first(says(None, message={field: "pondering"}))
    assert play_model().decisions.reasoning[0].startswith("pondering")


def test_bad_reply_is_asked_again_with_the_reason(play_model, server):
    server.first(says("Hmm."), says('{"action": "vote", "target": 1}'))
    run = play_model()
    assert list(run.calls.outcome[:3]) == ["malformed", "illegal", "ok"]
    assert [m["role"] for m in server.requests[2]["messages"]][2:] == ["assistant", "user"] * 2
    assert "'vote' is not one of the legal" in server.requests[2]["messages"][-1]["content"]
    assert run.decisions.fallback.isna().all()


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (says("no json"), "malformed"),
        (says("   "), "empty"),
        (says('{"reasoning": "I th', finish="length"), "cut_off"),
        (says("", message={"refusal": "No."}), "refused"),
        (says("", finish="content_filter"), "filtered"),
        (says("", choices=[{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]), "filtered"),
        (
            error(400, "Input data may contain inappropriate content.", "data_inspection_failed"),
            "filtered",
        ),
    ],
)
def test_third_unusable_reply_makes_a_marked_pass(play_model, server, werewolf, reply, outcome):
    server.first(reply, reply, reply)
    run = play_model()
    assert list(run.calls.outcome[:4]) == [outcome] * 3 + ["ok"]
    assert (run.decisions.action[0], run.decisions.fallback[0]) == ("pass", outcome)
    assert run.games.fallbacks[0] == 1
    assert "fallback" in werewolf("show", "run", 1).out
    assert run.report().by_agent.fallback_rate[0] == pytest.approx(1 / len(run.decisions))


def caps(server):
    return [request["max_tokens"] for request in server.requests]


ALL_THINKING = says("", finish="length", message={"reasoning_content": "long"})


def test_cap_that_thinking_used_up_is_doubled_and_remembered_by_the_run(play_model, server):
    server.first(ALL_THINKING, None, error(500, "down"))
    with pytest.warns(UserWarning, match="unfinished"):
        play_model(max_tokens=100, retries=0)
    run = play_model(max_tokens=100)
    assert caps(server) == [100] + [200] * len(run.calls)
    assert list(run.calls.max_tokens[:2]) == [100, 200]
    assert any("raised to 200" in note for note in run.report().notes)


def test_cap_is_not_raised_without_end(play_model, server):
    server.first(*[ALL_THINKING] * 6)
    play_model(max_tokens=100)
    assert caps(server)[:7] == [100, 200, 400, 800, 800, 800, 800]


def test_raised_cap_is_undone_when_the_server_has_no_room_for_it(play_model, server):
    def behave(request, number):
        if request["max_tokens"] > 4000:
            return error(400, "'max_tokens' is too large: 8000. maximum context length is 8192")
        return ALL_THINKING(request) if number in (1, 2, 6) else None

    server.behave = behave
    run = play_model(max_tokens=2000)
    assert caps(server)[:8] == [2000, 4000, 8000, 4000, 4000, 4000, 4000, 4000]
    assert (len(run.games), run.calls.rounds_left_out.max()) == (1, 0)


def test_earlier_thoughts_are_dated(play_model, server):
    play_model()
    assert any('- "Night 1: private-' in text_of(request) for request in server.requests)


def mode(request):
    return request.get("response_format", {}).get("type")


@pytest.mark.parametrize(
    ("refusals", "final"),
    [
        ({"json_schema": error(400, "This response_format type is unavailable now")}, "object"),
        ({"json_schema": (400, [{"error": {"message": "Unknown name 'x'"}}], {})}, "object"),
        (
            {
                "json_schema": error(422, "no schema"),
                "json_object": error(400, "response_format.type"),
            },
            "none",
        ),
    ],
)
def test_refused_json_mode_is_stepped_down_once_and_recorded(play_model, server, refusals, final):
    server.behave = lambda request, _: refusals.get(mode(request))
    run = play_model({"games": 3}, concurrency=8)
    sent_again = "Unknown name" in str(refusals)  # That error does not name its cause.
    assert len(server.requests) == len(run.calls) + len(refusals) + sent_again
    assert set(run.calls.json_mode) == {final}
    assert any(f"so {final!r} is used" in note for note in run.report().notes)


def test_refused_parameters_are_replaced_once_and_recorded(play_model, server):
    def behave(request, _):
        if "max_tokens" in request:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        if "temperature" in request:
            return error(400, "'temperature' does not support 0.3 with this model.")
        if "enable_thinking" not in request:
            return error(
                400, "parameter.enable_thinking must be set to false for non-streaming calls"
            )
        return None

    server.behave = behave
    run = play_model(temperature=0.3, max_tokens=77)
    assert len(server.requests) == len(run.calls) + 3
    assert (server.requests[-1]["max_completion_tokens"], mode(server.requests[-1])) == (
        77,
        "json_schema",
    )
    assert sum("The server of 'm'" in note for note in run.report().notes) == 3


def schemas(server):
    return [request["response_format"]["json_schema"]["schema"] for request in server.requests]


def is_strict(schema):
    if schema.get("type") == "object":
        whole = (
            schema["required"] == list(schema["properties"]) and not schema["additionalProperties"]
        )
        return whole and all(map(is_strict, schema["properties"].values()))
    inner = [schema["items"]] if "items" in schema else schema.get("anyOf", [])
    return schema.get("enum") != [] and all(map(is_strict, inner))


@pytest.mark.parametrize(("setting", "one"), [("fixed", True), ("auto", False)])
def test_schemas_are_strict_and_a_fixed_one_never_changes(play_model, server, setting, one):
    play_model({"board": "lovers-12", "rules": {"max_rounds": 1}}, reply_schema=setting)
    assert all(map(is_strict, schemas(server)))
    assert (len({json.dumps(schema) for schema in schemas(server)}) == 1) == one


def test_schema_holds_the_witch_to_legal_pairs_and_a_speech_to_the_stated_limit():
    game = play("WWSTVV", "kill 5; 4 pass", speech_limit=900)
    potion, speech = game.before("potion", 4), game.before("speak", 3)
    schema = question_schema(potion.board, potion.question, reasoning=False, beliefs=False)
    allowed = {
        (verb, seat)
        for verb, seat in product(("save", "poison"), range(1, 7))
        if Draft202012Validator(schema).is_valid({"action": verb, "target": seat})
    }
    assert allowed == {(legal.action, legal.target) for legal in potion.legal_actions[:-1]}
    assert is_strict(with_object_root(schema))
    assert read_reply('{"reply": {"action": "save", "target": 5}}', potion).target == 5

    fields = question_schema(speech.board, speech.question, True, False)["properties"]
    rules = Prompter("en", PromptStyle()).messages(speech)[0]["content"]
    assert f"cut at {fields['text']['maxLength']} characters" in rules
    assert f"within {fields['reasoning']['maxLength']} characters" in rules


def test_hosted_providers_get_the_fixed_schema():
    assert not ModelOptions().schema_per_question
    assert not ModelOptions(base_url="https://api.deepseek.com/v1").schema_per_question


def test_chinese_prompts_are_unescaped_and_mention_json(play_model, server):
    server.first(says('{"action": "speak", "text": "我来悍跳\\ud800"}'))
    play_model({"language": "zh"})
    assert "我来悍跳?" in text_of(server.requests[1])
    assert all(
        "JSON" in text_of(request) and "\\u" not in text_of(request) for request in server.requests
    )


def test_beliefs_are_asked_for_with_every_ballot(play_model, server):
    def behave(request, _):
        move = json.loads(legal_move(request))
        asked_again = "beliefs are missing" in text_of(request)
        return completion(
            request, json.dumps(move | {"beliefs": [{"seat": 1, "wolf": 0.5}] * asked_again})
        )

    server.behave = behave
    run = play_model(beliefs=True)
    assert (run.decisions.beliefs.map(bool) == (run.decisions.question == "vote")).all()
    assert set(run.report().behaviour.query("measure == 'brier'").rate) == {0.25}


# With no powers, nobody can win before day 3, however the stand-in plays.
LONG_GAME = {"board": {"werewolf": 3, "villager": 6}, "rules": {"win": "all", "max_rounds": 4}}


def with_context(server, limit, on_overflow):
    def behave(request, _):
        reply = completion(request, legal_move(request, words=60))
        return on_overflow(reply) if reply["usage"]["prompt_tokens"] > limit else reply

    server.behave = behave


@pytest.mark.parametrize(
    ("on_overflow", "outcome"),
    [
        (
            lambda _: error(
                400, "the request exceeds the available context size", "exceed_context_size_error"
            ),
            "overflow",
        ),
        (lambda reply: reply | {"usage": {"prompt_tokens": 25}}, "truncated"),
    ],
)
def test_history_is_shortened_when_it_does_not_fit(play_model, server, on_overflow, outcome):
    with_context(server, 3300, on_overflow)
    run = play_model(LONG_GAME)
    assert set(run.calls.outcome) == {"ok", outcome}
    assert run.calls.rounds_left_out.max() >= 1
    assert run.decisions.fallback.isna().all()
    assert run.report().models.shortened[0] > 0


def test_a_stated_context_is_never_overrun(play_model, server):
    with_context(server, 3300, lambda _: error(400, "maximum context length"))
    assert set(play_model(LONG_GAME, context_tokens=3500).calls.outcome) == {"ok"}


def test_prompt_that_cannot_be_shortened_stops_the_run_until_the_context_is_raised(
    play_model, server
):
    with_context(server, 1200, lambda _: error(400, "maximum context length"))
    with pytest.raises(RunError, match="Raise the server's context length"):
        play_model()
    with_context(server, 10**6, None)
    assert len(play_model().games) == 1


def test_prompts_cut_to_the_context_length_are_noticed(play_model, server):
    with_context(server, 2048, lambda reply: reply | {"usage": {"prompt_tokens": 2048}})
    with pytest.raises(RunError, match="does not fit"):
        play_model(LONG_GAME | {"rules": {"discussion_rounds": 2}})
    assert any("truncated prompts in silence" in note for note in load_run("run").report().notes)


def test_server_whose_counts_never_make_sense_is_only_warned_about(play_model, server):
    server.behave = lambda request, _: completion(request, usage={"prompt_tokens": 10})
    run = play_model()
    assert set(run.calls.outcome) == {"ok"}
    assert any("may be truncating" in note for note in run.report().notes)


def test_own_agents_extra_calls_are_stored_and_replayed(play_model, server):
    server.behave = lambda request, number: error(500, "down") if number > 25 else None
    with pytest.warns(UserWarning, match="unfinished"):
        play_model(type=REFLECTIVE, retries=0)
    server.behave, before = lambda *_: None, len(server.requests)
    run = play_model(type=REFLECTIVE)
    assert len(server.requests) - before == len(run.calls) - 25
    reflections = [r for r in run.exchanges.request if "Take stock" in text_of(r)]
    assert len(run.calls) == len(run.decisions) + len(reflections)
    assert mode(reflections[0]) is None
    assert any('"Day 1: A plain answer' in text_of(request) for request in server.requests)


def test_most_prompt_text_repeats_and_the_store_holds_it_once(play_model, server):
    server.behave = lambda request, _: completion(request, legal_move(request, words=100))
    play_model({"board": "standard-12"})
    prompts = [text_of(request) for request in server.requests]
    repeated = sum(len(commonprefix(pair)) for pair in pairwise(prompts))  # noqa: RUF071
    assert repeated / sum(map(len, prompts)) > 0.85
    assert Path("run/run.sqlite").stat().st_size < sum(map(len, prompts)) / 5


def test_each_call_keeps_its_purpose_through_an_override_of_chat(play_model, werewolf, server):
    class Planner(LLMAgent):
        async def act(self, observation):
            await self.ask(observation, "Your plan?", purpose="plan")
            await super().chat(
                self.messages(observation), self.move_schema(observation), purpose="draft"
            )
            return await self.decide(observation)

        async def chat(self, messages, schema=None):
            return await super().chat(messages, schema)

    run = play_model({"board": "mini-mafia-4"}, type=Planner, price={"input": 1, "output": 1})
    assert list(run.calls.query("seat == seat.min()").purpose) == ["plan", "draft", "move"] * 3
    assert server.requests[1]["response_format"] == server.requests[2]["response_format"]
    purposes = run.report().purposes.set_index("purpose")
    assert purposes.calls.to_dict() == {"draft": 9, "move": 9, "plan": 9}
    assert purposes.cost.sum() == pytest.approx(run.calls.cost.sum())
    assert "m · plan · ok" in werewolf("show", "run", 1, "--decision", 1).out
