"""Statements heard in words, and what the bots and the report make of them.

These are examples of behaviour. The scores are measured on people's games, by experiments/fitting.
"""

import json
from hashlib import sha256
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs
from support.internals import (
    COUNTS_VERSION,
    Speech,
    fields_disagree,
    model,
    transcript_of,
    understood,
    vote_chances,
)
from support.table import Played, play, play_out, record

from werewolf_sim import (
    Action,
    BayesAgent,
    Game,
    HeuristicAgent,
    InputError,
    Verdict,
    hear,
    load_run,
    wolf_chances,
)

BOARD = Game("standard-9").board
bots = pytest.mark.parametrize("bot", [HeuristicAgent, BayesAgent])


@pytest.mark.parametrize(
    ("text", "claim", "checks", "wolves", "call"),
    [
        ("Vote out Player 8.", None, {}, {8}, 8),
        ("im the seer, checked 5 last night and hes a wolf. vote 5", "seer", {5: "wolf"}, {5}, 5),
        ("**I am the Witch.** Players 2 and 7 look like wolves to me.", "witch", {}, {2, 7}, None),
        ("Player 3 is the hunter. I won't vote for Player 4.", "hunter", {}, set(), None),
        ("Player 5 claimed seer and said that Player 6 is a wolf.", None, {}, set(), None),
        ("If I were a werewolf, why would I defend Player 2?", None, {}, set(), None),
        ("I am the seer. I am a werewolf.", "werewolf", {}, set(), None),
        ("I won't be voting for 2. Is 6 a wolf?", None, {}, set(), None),
        (
            "I am the seer.\n- Night 1: Player 2 — good\n- Night 2: Player 8 — wolf",
            "seer",
            {2: "good", 8: "wolf"},
            {8},
            None,
        ),
        ("I deny being a werewolf.", None, {}, set(), None),
        ("Thank you, Doctor.", None, {}, set(), None),
        ("As the seer said, 5 is a wolf.", None, {}, {5}, None),
        ("Witch, if you are alive, save your poison.", None, {}, set(), None),
        ("I'm watching Player 5 and Player 4 closely.", None, {}, {4, 5}, None),
        ("The seer cleared me before she died, so trust me on this.", None, {}, set(), None),
        ("I am not quiet because I'm a wolf; I had nothing to add.", None, {}, set(), None),
        ("I was saved again.", None, {}, set(), None),
        ("I poisoned Player 5.", "witch", {}, set(), None),
        ("Player 6 keeps deflecting, and jumped on the bandwagon.", None, {}, {6}, None),
        ("我是预言家的金水。", None, {}, set(), None),
        ("It is day 2, and there are 2 wolves left.", None, {}, set(), None),
        ("我是预言家，昨晚验了七号，查杀！今天全票出７号。", "seer", {7: "wolf"}, {7}, 7),
        ("3号是女巫。我不是狼，1号和9号是狼。", "witch", {}, {1, 9}, None),
        ("不装了，我是狼人。", "werewolf", {}, set(), None),
        ("私は人狼ではありません。5号です。", None, {}, set(), None),
    ],
)
def test_speech_is_heard(text, claim, checks, wolves, call):
    heard = hear(text, speaker=3, board="standard-9")
    assert (heard.claim, heard.call) == (claim, call)
    assert {check.seat: check.verdict for check in heard.checks} == checks
    assert {read.seat for read in heard.reads if read.verdict == "wolf"} == wolves


def test_only_the_boards_seats_and_cards_are_heard():
    assert hear("I am the guard. Vote out Player 11.", 3, "standard-9") == hear("")
    assert hear("I am the guard. Vote out Player 11.", 3, Game().board).call == 11


def test_plugins_role_is_heard_by_its_name():
    raven = Path(__file__).parents[2] / "experiments/plugins/raven.py"
    board = Game("werewolf,raven,villager=3", plugins=[raven]).board
    assert [hear(text, 2, board).claim for text in ("I am the raven.", "我是乌鸦。")] == [
        "raven"
    ] * 2


@given(st.text() | st.text("我是狼人预言家查杀号一十1290 ,.?、#@'pno", max_size=60))
def test_any_text_gives_legal_statements(text):
    heard, game = (
        hear(text, 3, BOARD),
        Game(["villager"] * 3 + ["werewolf"] * 3 + ["seer", "witch", "hunter"]),
    )
    while game.observe(game.pending[0]).phase == "night":
        game.act(game.pending[0], Action("pass"))
    game.act(game.pending[0], Action("speak", **structs.asdict(heard)))
    assert 3 not in {heard.call, *(read.seat for read in heard.reads)}


@pytest.mark.parametrize(
    ("text", "speaker"), [(None, 1), ("x" * 100_001, 1), ("Hello", 10)], ids=range(3)
)
def test_bad_input_is_refused(text, speaker):
    with pytest.raises(InputError):
        hear(text, speaker, "standard-9")


def test_new_weights_come_with_new_versions():
    """Stored counts and the bots' moves depend on them, so raise these three when the digest changes."""
    weights = model.WEIGHTS_FILE.read_bytes()
    assert len(weights) < 2 * 1024**2
    versions = (COUNTS_VERSION, HeuristicAgent._version, BayesAgent._version)
    assert (sha256(weights).hexdigest()[:12], versions) == ("03d70a28c908", (5, 3, 3))


def said(text, **fields):
    return Speech(1, None, 3, "day", text, **fields)


def test_words_add_to_the_fields_and_only_a_confession_overrides_them():
    speech = said(
        "I am the witch. Vote out Player 8.", claim="villager", reads=(Verdict(8, "good"),)
    )
    assert understood(speech, BOARD, ()) == structs.replace(speech, call=8)
    weighing = said("Player 5 is a wolf.", reads=(Verdict(8, "wolf"),))
    assert understood(weighing, BOARD, ()) == weighing
    assert understood(said("I am a werewolf.", claim="seer"), BOARD, ()).claim == "werewolf"


@pytest.mark.parametrize(
    ("speech", "disagree"),
    [
        (said("Vote out Player 8.", call=8), False),
        (said("Hmm, 4 spoke at length.", claim="villager", reads=(Verdict(4, "good"),)), False),
        (said("Vote out Player 8."), False),
        (said("I am the witch.", claim="seer"), True),
        (said("I am a werewolf.", claim="villager"), True),
        (said("I checked Player 4: a wolf.", checks=(Verdict(4, "good"),)), True),
    ],
)
def test_fields_and_words_disagree(speech, disagree):
    assert fields_disagree(speech, BOARD, ()) == disagree


def test_spoken_lie_is_scored_and_shown_as_inferred(werewolf):
    game = record("WSVVV", "1 speak; 2 speak claim=seer")
    game["decisions"][0]["text"] = "I am the seer. I checked Player 4, and he is a wolf."
    game["decisions"][1]["text"] = "I am the seer."
    Path("game.json").write_text(
        json.dumps(game | {"decisions": [*game["decisions"], EXILE]}), "utf-8"
    )
    werewolf("referee", "game.json", "--out", "run")
    run = load_run("run")
    counts = run.seats[["false_claims", "false_reports", "inferred", "fields_disagree"]]
    assert counts.values.tolist()[:2] == [[1, 1, 2, 0], [0, 0, 0, 0]]
    rates = run.report().behaviour.query("role == 'werewolf'").set_index("measure").rate
    assert rates[["false_claims", "inferred", "fields_disagree"]].tolist() == [1, 1, 0]
    assert "inferred: claims seer (false)" in werewolf("show", "run", 1).out
    assert "false" not in werewolf("show", "run", 1, "--seat", 3).out
    assert (run.speeches.claim.isna()[0], run.speeches.heard[0]["claim"]) == (True, "seer")


EXILE = {"round": 1, "seat": 2, "action": "vote", "target": 1}


@bots
@pytest.mark.parametrize(("board", "language"), [("standard-12", "en"), ("wolf-king-12", "zh")])
def test_bots_play_the_same_game_with_no_fields(bot, board, language):
    def moves(seed, statements):
        game = play_out(Game(board, seed, {"statements": statements}), bot, seed, language)
        return [
            (d.action.action, d.action.target, d.action.text) for d in transcript_of(game).decisions
        ]

    assert all(moves(seed, True) == moves(seed, False) for seed in range(3))


def before_the_vote(*speeches, roles="WWWSTHVVV", seat=9):
    """A seat's view after a first day on which those speeches were made, each as (seat, fields)."""
    game, spoken = Game(deal=record(roles)["roles"]), dict(speeches)
    while (view := game.observe(game.pending[0])).question.kind != "vote":
        fields = spoken.get(view.seat) if view.phase == "day" else None
        game.act(view.seat, Action("speak", **fields) if fields else Action("pass"))
    return game.observe(seat)


@bots
@pytest.mark.parametrize("words", ["I am a werewolf.", "我是狼人。"])
def test_confession_is_voted_out(bot, words):
    view = before_the_vote(
        (7, {"text": words, "claim": "hunter"}), (4, {"call": 2}), (5, {"call": 2})
    )
    assert bot.seeded(0).act(view).target == 7
    assert vote_chances(view)[7] > 0.5


def test_talk_alone_cannot_clear_the_speaker():
    everyone = [Verdict(seat, "good") for seat in range(2, 10)]
    usual = {seat: {"call": seat % 9 + 1} for seat in range(1, 10)}
    plain, stuffed = (
        wolf_chances(before_the_vote(*(usual | {1: own}).items()))[1]
        for own in (usual[1], usual[1] | {"claim": "villager", "reads": everyone * 10})
    )
    assert stuffed >= plain


def test_seer_who_rightly_names_more_wolves_is_trusted_more():
    def doubt(*wolves):
        seer = {
            "claim": "seer",
            "checks": [Verdict(1, "wolf")],
            "reads": [Verdict(s, "wolf") for s in wolves],
        }
        view = before_the_vote((4, seer), (1, {"claim": "seer", "checks": [Verdict(7, "good")]}))
        return wolf_chances(view)[4]

    assert doubt(2, 3) <= doubt() + 0.02


def test_calling_one_of_two_seers_a_wolf_is_taken_as_backing_the_other():
    def chances(*reads):
        seers = [(seat, {"claim": "seer"}) for seat in (1, 4)]
        speakers = [(seat, {"reads": reads}) for seat in (2, 3, 5, 6, 7, 8)]
        game = Game(deal=record("WWWSTHVVV")["roles"], rules={"discussion_rounds": 2})
        while (view := game.observe(game.pending[0])).question.kind != "vote":
            fields = dict(seers if view.question.turn == 1 else speakers).get(view.seat)
            speaks = fields and view.phase == "day"
            game.act(view.seat, Action("speak", **fields) if speaks else Action("pass"))
        return wolf_chances(game.observe(9))

    attack = Verdict(4, "wolf")
    assert chances() != chances(attack) == chances(attack, Verdict(1, "seer"))


def test_listener_is_moved_by_calls_but_not_by_repeats():
    def chance(*speeches):
        return vote_chances(before_the_vote(*speeches))[2]

    once, often = ((7, {"text": "Vote out Player 2. " * times}) for times in (1, 50))
    assert chance() < chance(once) == chance(often) < chance(once, (8, {"call": 2}))
    assert sum(vote_chances(before_the_vote(once)).values()) == pytest.approx(1)


@bots
def test_wolf_follows_a_teammates_spoken_proposal(bot):
    game = Game(deal=record("WWSVVVV")["roles"])
    for _ in range(2):
        game.act(game.pending[0], Action("speak", text="let's kill 6 tonight"))
    assert bot.seeded(0).act(game.observe(2)) == Action("kill", 6)


@bots
def test_seer_follows_his_badge_plan_and_the_witch_names_whom_she_saved(bot):
    game = play(
        "WWSTVVVV",
        "kill 6; 4 save 6; 3 speak claim=seer badge_plan=7+5; 1 speak claim=witch",
        "",
        sheriff=True,
    )
    assert bot.seeded(0).act(game.before("check", 3)) == Action("check", 7)
    assert bot.seeded(0).act(game.before("speak", 4)).saved == 6


@pytest.fixture(scope="module", params=[HeuristicAgent, BayesAgent])
def games(request):
    return [
        Played(transcript_of(play_out(Game(seed=seed), request.param, seed))) for seed in range(25)
    ]


def test_bot_that_votes_against_its_call_says_why_when_it_next_speaks(games):
    owed = 0
    for game in games:
        speeches = {(s.round, s.seat): s for s in game.told("speech")[::-1] if s.phase == "day"}
        for ballot in game.told("ballot"):
            for seat, target in ballot.votes if (ballot.phase, ballot.ballot) == ("day", 1) else ():
                today, tomorrow = (speeches.get((ballot.round + n, seat)) for n in (0, 1))
                if today and tomorrow and today.call not in (None, target):
                    owed += 1
                    assert "yesterday" in tomorrow.text.lower()
    assert owed


def test_bot_leaves_its_call_only_for_a_player_whom_someone_has_called(games):
    for game in games:
        for ballot in game.told("ballot"):
            today = [s for s in game.told("speech") if (s.round, s.phase) == (ballot.round, "day")]
            calls = {speech.seat: speech.call for speech in today[::-1]}
            if (ballot.phase, ballot.ballot) == ("day", 1):
                votes = {target for seat, target in ballot.votes if calls.get(seat)}
                assert votes <= {speech.call for speech in today}


def test_bots_quote_only_the_seer_that_they_back(games):
    quoting = 0
    for game in games:
        accused = {}
        for speech in game.told("speech"):
            accused.setdefault(speech.seat, set()).update(
                c.seat for c in speech.checks if c.verdict == "wolf"
            )
            if any(
                words in speech.text for words in ("rings true", "been reported", "with the report")
            ):
                quoting += 1
                backed = [read.seat for read in speech.reads if read.verdict == "seer"] or [
                    speech.seat
                ]
                assert {read.seat for read in speech.reads} & accused[backed[0]]
    assert quoting


def test_pack_sometimes_changes_its_mind_and_sometimes_elects_its_own_seer(games):
    overruled = loyal = 0
    for game in games:
        pack = game.told("pack")[0].seats
        overruled += game.told("speech")[0].call != game.told("attack")[0].target
        votes = [vote for b in game.told("ballot") if b.phase == "election" for vote in b.votes]
        loyal += any(voter in pack and target in pack for voter, target in votes)
    assert (0 < overruled < len(games), loyal > 0) == (True, True)
