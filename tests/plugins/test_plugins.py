"""Roles and protocols from a user's file, through every part of the product."""

import pickle
import shutil
from pathlib import Path

import pytest
from support.internals import (
    Prompter,
    PromptStyle,
    load_ruleset,
    parse_record,
    referee,
    shared_roles,
)
from support.table import play_out, record

from werewolf_sim import (
    Action,
    BayesAgent,
    Game,
    HeuristicAgent,
    InputError,
    check_plugin,
    load_run,
    read_reply,
    rl,
    run_experiment,
)

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
RAVEN = EXPERIMENTS / "plugins" / "raven.py"
OWN_RULES = Path(__file__).parents[1] / "support" / "own_rules.py"
DEAL = ["werewolf", "werewolf", "raven", "seer", "villager", "villager", "villager"]
ASK_AGAIN = '            yield from self.choose(table, "curse", table.alive)'
EVERYTHING = {
    "plugins": [str(OWN_RULES)],
    "board": ["werewolf", "werewolf", "fox", "killer", "seer", "villager", "villager"],
    "rules": {"talk_order": "volunteers", "ballots": "hands", "win": "all"},
}


def raven_with(old, new, name="raven.py"):
    source = RAVEN.read_text("utf-8")
    assert old in source
    Path(name).write_text(source.replace(old, new), "utf-8")
    return name


def until(game, kind):
    """Everyone passes until a question of this kind is asked."""
    while (view := game.observe(game.pending[0])).question.kind != kind:
        game.act(view.seat, Action("pass"))
    return view


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A run of the shipped example, played by workers, whose plug-in has since been deleted."""
    folder = tmp_path_factory.mktemp("raven")
    shutil.copytree(EXPERIMENTS / "plugins", folder / "plugins")
    shutil.copy(EXPERIMENTS / "own-role.toml", folder)
    run_experiment(folder / "own-role.toml", folder / "run", games=8, workers=1, progress=False)
    shutil.rmtree(folder / "plugins")
    return folder / "run"


def test_curse_is_secret_at_night_and_two_votes_by_day():
    game = Game(deal=DEAL, plugins=[RAVEN])
    game.act(until(game, "curse").seat, Action("curse", 1))
    until(game, "vote")
    for seat in game.pending:
        game.act(seat, Action("vote", 4) if seat == 2 else Action("pass"))
    ballot = next(event for event in game.events if event.kind == "ballot")
    assert (ballot.totals, ballot.leaders) == ({1: 2, 4: 1}, (1,))
    assert {"curse", "mark"} & {event.kind for event in game.observe(5).events} == {"mark"}
    assert pickle.loads(pickle.dumps(game)).events == game.events


@pytest.mark.parametrize(
    ("language", "rule", "question"),
    [("en", "counts as two votes", "whom to curse"), ("zh", "多计两票", "要诅咒的玩家")],
)
def test_model_is_told_the_role_and_can_use_it(language, rule, question):
    view = until(Game(deal=DEAL, plugins=[RAVEN]), "curse")
    system, user = Prompter(language, PromptStyle(), view.board.ruleset).messages(view)
    assert (rule in system["content"], question in user["content"]) == (True, True)
    assert read_reply('{"action": "curse", "target": 5}', view) == Action("curse", 5)


def test_model_plays_a_whole_game_with_plug_ins(play_model):
    run = play_model(EVERYTHING)
    assert (len(run.games), set(run.calls.outcome)) == (1, {"ok"})


@pytest.mark.slow
@pytest.mark.parametrize("bot", [HeuristicAgent, BayesAgent])
def test_bots_aim_a_new_power_by_its_intent(bot):
    hits = []
    for seed in range(250):  # The raven seldom lives to a second night.
        game = play_out(Game(deal=DEAL, seed=seed, plugins=[RAVEN]), bot, seed)
        hits += [e.target <= 2 for e in game.events if e.kind == "curse" and e.round > 1]
    assert sum(hits) / len(hits) > 0.45  # A blind curse would hit in about a third.


def test_rl_masks_the_new_action():
    env = rl.WerewolfEnv(DEAL, plugins=[RAVEN])
    env.reset(seed=1)
    offered, actions = set(), rl.actions(Game(DEAL, plugins=[RAVEN]).board)
    for _ in env.agent_iter():
        observation, _, ended, cut, _ = env.last()
        legal = observation["action_mask"].nonzero()[0]
        offered |= {actions[index].action for index in legal}
        env.step(None if ended or cut else actions.index(Action("pass")))
    assert "curse" in offered


def test_run_opens_without_its_plug_in(werewolf, stored):
    assert "is cursed today" in werewolf("show", stored, 1).out
    assert "诅咒" in werewolf("show", stored, 1, "--lang", "zh").out
    assert werewolf("show", stored, 1, "--html", "game.html").status == 0
    assert "is cursed today" in Path("game.html").read_text("utf-8")
    run = load_run(stored)
    assert "raven" in set(run.report().win_rates.role)
    assert "curse" in set(run.events.kind) & set(run.decisions.action)


@pytest.mark.parametrize(
    "words",
    [
        ["verify"],
        ["quiz", "--agent", "heuristic", "--limit", 5],
        ["fork", 1, "--at", 20, "--games", 2, "--out", "fork"],
        ["export", "chat", "--role", "乌鸦"],
        ["show", 1, "--decision", 3],
    ],
    ids=lambda words: words[0],
)
def test_replaying_takes_the_plug_in(werewolf, stored, words):
    refused = werewolf(words[0], stored, *words[1:])
    assert (refused.status, "raven.py" in refused.err, "--plugin" in refused.err) == (2, True, True)
    result = werewolf(words[0], stored, *words[1:], "--plugin", RAVEN)
    assert (result.status, "not written" in result.err) == (0, False)


def test_changed_plug_in_does_not_rewrite_a_stored_game(stored):
    changed = load_run(stored, plugins=[raven_with("today, 2)", "today, 1)")])
    with pytest.raises(InputError, match=r"Game 1: event \d+ differs"):
        changed.game(1)


@pytest.mark.slow
def test_every_kind_of_part_is_stored_reported_and_refereed(werewolf):
    experiment = EVERYTHING | {"games": 40, "agents": {"a": "random", "b": "heuristic"}}
    run = run_experiment(experiment, "run", workers=1, progress=False)
    assert run.report().winners["killers"] > 0
    assert "killers" in set(run.report().by_side.side)
    assert {"sniff", "hand"} <= set(run.events.kind)
    werewolf("export", "run", "records", "--out", "games.jsonl")
    assert werewolf("referee", "games.jsonl").status == 2
    assert werewolf("referee", "games.jsonl", "--plugin", OWN_RULES, "--out", "again").status == 0
    assert load_run("again").events.equals(run.events)


def test_resume_names_a_changed_plug_in_and_never_mixes_other_events(werewolf, write):
    file = write(plugins=[raven_with("raven", "raven")], board=DEAL, games=2)
    assert werewolf("run", file, "--out", "run").status == 0
    more = ("run", file, "--out", "run", "--games", 3)
    raven_with("today, 2)", "today, 1)")
    assert "the plug-in raven.py changed" in werewolf(*more).err
    raven_with('"mark"', '"brand"')
    assert werewolf(*more, "--allow-changes").status == 2


@pytest.mark.parametrize("file", [RAVEN, OWN_RULES], ids=lambda path: path.stem)
@pytest.mark.slow
def test_sound_plug_ins_pass_their_check(file):
    assert check_plugin(file, games=2) is None


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("(self.seat,), self.seat", "EVERYONE, self.seat", "told to everyone at night"),
        ("EVERYONE, seat)", "EVERYONE, self.seat)", "shows other seats who the raven is"),
        ("table.others(self.seat)", "table.wolves", "depends on cards"),
        ("today, 2)", "today, __import__('random').random())", "same seed gave another game"),
        ("if target :=", f"while True:\n{ASK_AGAIN}\n        if target :=", "had not ended"),
        ("today, 2)", "today, 2 / 0)", r"raven.py failed at line \d+: ZeroDivisionError"),
    ],
)
def test_check_finds_each_kind_of_fault(old, new, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_plugin(raven_with(old, new), games=6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('name = "raven"', 'name = "seer"', "two kinds of role named 'seer'"),
        ("wakes = 55", "", "never wakes"),
        ('intent="harm"),)', 'intent="harm"))', "must be a tuple"),
        ('"harm"', '"hurt"', "Choose from: harm"),
        ("{target} is cursed", "{victim} is cursed", "victim"),
        (', "mark": "{target} is cursed today."', "", 'needs "events"'),
        ("def at_dawn", "def at_sunrise", "Choose from: at_night"),
        ("(Cursed, Marked)", "(Cursed,)", "must list the event 'mark'"),
        ("class Raven(Role):", "class Raven(Role)", "SyntaxError"),
    ],
)
def test_faulty_plug_in_gets_one_message_that_names_it(werewolf, old, new, message):
    result = werewolf("play", "--plugin", raven_with(old, new))
    assert (result.status, result.out) == (2, "")
    assert "raven.py" in result.err
    assert message in result.err


def test_wolves_need_not_kill_a_role_that_wins_with_them():
    file = raven_with("wakes = 55", 'wakes = 55\n    side = "wolves"')
    game = Game(deal=["werewolf", "raven", "seer", "villager", "villager"], plugins=[file])
    game.act(1, Action("kill", 3))
    while not game.over:
        game.act(game.pending[0], Action("pass"))
    assert (game.winner, game.round) == ("wolves", 1)


def test_nobody_dies_twice():
    file = raven_with(
        "        if target :=", '        night.doom(5, "curse")\n        if target :='
    )
    game = Game(deal=DEAL, rules={"max_rounds": 3}, plugins=[file])
    while not game.over:
        game.act(game.pending[0], Action("pass"))
    assert [event.seat for event in game.events if event.kind == "death"] == [5]


def test_secret_ballot_is_hidden_from_the_seats_and_kept_for_the_researcher():
    game = play_out(Game("quick-6", 1, {"ballots": "secret"}, plugins=[OWN_RULES]), HeuristicAgent)
    assert {"ballot", "count"} & {event.kind for event in game.observe(1).events} == {"count"}
    assert any(event.kind == "ballot" and event.votes for event in game.events)


@pytest.mark.parametrize(
    ("language", "words"), [("en", "killer is on a third side"), ("zh", "killer属于第三方阵营")]
)
def test_rules_state_a_third_side(language, words):
    game = Game(EVERYTHING["board"], plugins=[OWN_RULES])
    prompter = Prompter(language, PromptStyle(), game.board.ruleset)
    assert words in prompter.messages(game.observe(game.pending[0]))[0]["content"]


@pytest.mark.parametrize("command", ["play", "run"])
def test_failure_in_mid_game_is_blamed_on_the_plug_in(werewolf, write, command):
    broken = raven_with("table.others(self.seat)", "table.everyone")
    file = write(plugins=[broken], board=DEAL)
    result = werewolf(command, *(["--experiment"] if command == "play" else []), file)
    assert (result.status, "raven.py failed at line" in result.err) == (2, True)


def test_plug_in_does_not_outlive_the_game_that_named_it():
    assert "raven" in Game(deal=DEAL, plugins=[RAVEN]).roles
    with pytest.raises(InputError, match="Unknown role 'raven'"):
        Game(deal=DEAL)


def test_report_puts_a_plug_ins_role_on_its_own_side():
    wolf = raven_with("wakes = 55", 'wakes = 55\n    side = "wolves"')
    agents = {"a": "heuristic", "b": "random"}
    experiment = {"plugins": [wolf], "board": DEAL, "games": 8, "agents": agents}
    rows = shared_roles(run_experiment(experiment, "run", workers=1, progress=False).report())
    assert set(zip(rows.roles, rows.short, strict=True)) == {
        ("werewolf, raven", "all wolves"),
        ("seer, villager", "all good"),
    }


def test_poison_stays_the_cause_when_a_later_role_kills_too():
    data = record("WTHVVVV", "2 poison 3; 4 stab 3; 3 shoot 1", win="all")
    data["roles"][3] = "assassin"
    ruleset = load_ruleset([Path(__file__).parents[1] / "cases/assassin.py"])
    game, error = referee(parse_record(data, ruleset))
    assert [(e.seat, e.cause) for e in game.events if e.kind == "death"] == [(3, "poison")]
    assert "shoot 1) was never asked for" in error


AVENGER = Path(__file__).parents[2] / "experiments/plugins/avenger.py"


def test_a_power_that_cannot_fire_is_reported():
    source = AVENGER.read_text("utf-8").replace("table.round - 1", "table.round")
    Path("idle.py").write_text(source, "utf-8")
    with pytest.raises(AssertionError, match="'strike' was never offered in 4 games"):
        check_plugin("idle.py", games=4)


def test_a_role_that_looks_back_has_its_uses_and_hits_counted():
    board = "werewolf=3, seer, avenger, villager=4"
    keys = {"board": board, "games": 30, "plugins": [str(AVENGER)], "agents": {"bot": "random"}}
    run = run_experiment(keys, "run", workers=1, progress=False)
    uses = run.decisions.query("action == 'strike'")[["game", "round", "target"]]
    struck = uses.merge(run.seats, left_on=["game", "target"], right_on=["game", "seat"])
    (row,) = load_run("run").report().powers.itertuples()
    assert (row.role, row.verb, row.intent) == ("avenger", "strike", "harm")
    assert (row.uses, row.hits) == (len(struck), (struck.side == "wolves").sum()) and row.hits > 1
    voted = run.votes.assign(round=run.votes["round"] + 1)
    assert (
        len(
            struck.merge(
                voted.drop_duplicates(["game", "round", "seat"]), on=["game", "round", "seat"]
            )
        )
        == row.uses
    )


def test_a_hook_can_read_each_seats_card_and_the_true_deaths():
    Path("clerk.py").write_text(
        """
from werewolf_sim.plugins import Event, Role

class Noted(Event, tag="noted"):
    text: str

class Clerk(Role):
    name, events = "clerk", (Noted,)
    words = {"en": {"name": "clerk", "rule": "He takes notes.", "events": {"noted": "{text}"}}}

    def at_dawn(self, table):
        for dead in table.deaths():
            facts = table.role_of(dead.seat), table.group_of(dead.seat), table.side_of(dead.seat)
            table.tell(Noted(table.round, (self.seat,), " ".join([*facts, dead.cause])))
""",
        "utf-8",
    )
    deal = ["werewolf", "clerk", "seer", "villager", "villager"]
    game = Game(deal, deal=deal, plugins=["clerk.py"])
    game.act(1, Action("kill", target=3))
    game.act(3, Action("pass"))
    assert [event.text for event in game.events if event.kind == "noted"] == ["seer god good kill"]
