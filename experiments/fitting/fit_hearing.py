"""Fit the weights of `hear`, on people's and models' labelled speeches and the sentences beside this file.

    python experiments/fitting/fit_hearing.py DATA             # DATA holds makto/, fanlang9/ and model-games/
    python experiments/fitting/fit_hearing.py DATA --validate  # also leaves out a fold, and scores it

It writes werewolf_sim/language/hearing/weights.npz. A speaker's labels say what a whole speech states but not
where, so the odds of a statement are the sum of the odds that its mentions give.
"""

import random
import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import models_talk
import numpy as np
import people
from scipy import optimize, sparse, special
from score import peoples, print_models_scores, print_scores

from werewolf_sim import Game
from werewolf_sim.base.languages import built_in
from werewolf_sim.language.hearing import model
from werewolf_sim.language.hearing.features import mentions
from werewolf_sim.language.hearing.words import passages, words_of
from werewolf_sim.plugins.phrasebook import load_phrases

PENALTY = 4.0
FEWEST_USES = 3
COPIES = {"en": 40, "zh": 20}  # How often each written sentence is filled in.
WRITTEN_WEIGHT, BOTS_WEIGHT, ENGLISH_WEIGHT = 0.7, 2.0, 2.0
# Claims are rare in real games and common in the written speeches, so the former count for more.
REAL_CLAIMS_WEIGHT, RARE_WEIGHT = 10.0, 3.0
CONFESSION_WEIGHT = 6.0  # A confession must be heard with high odds to count.
BOARD = Game("werewolf=4,seer,witch,hunter,guard,knight,medium,villager=2").board
SEAT_NAMES = {
    "en": ["Player {}"] * 4 + ["No. {}", "Number {}", "{}", "{}", "P{}", "#{}", "seat {}"],
    "zh": ["{}号"] * 4 + ["{}号玩家", "{}"],
}
# What the bots' own sentences state, by their table and key in voice.toml.
BOTS_LINES = {
    **{
        f"check.{when}{side}": f"check a, {side} a"
        for when in ("", "earlier_", "exiled_")
        for side in ("wolf", "good")
    },
    **{
        "read.seer": "good a, seer a",
        "read.good": "good a",
        "read": "wolf a",
        "call": "call a, wolf a",
    },
    **{"claim.seer": "claim seer", "claim.villager": "claim villager", "claim.other": "claim card"},
    **{"saved.witch": "saved a, good a", "plan.one": "plan a", "plan.two": "plan a, plan b"},
    **{"pack.claim": "will_claim seer", "pack": "kill a"},
}


class Example(NamedTuple):
    """`made` holds each statement as (kind, seat or role). Of the `unknown` kinds nothing is labelled."""

    text: str
    speaker: int
    board: object
    made: set
    unknown: tuple = ()
    weight: float = 1.0
    only_about: str | None = None
    for_roles: float = 1.0  # A further weight, for what it says of roles.


def labelled(speech, game, weight):
    """MaKTO does not label checks or rescues. A true seer's or witch's are known from the night."""
    made = {("claim", speech.claim), ("call", speech.call)}
    for read in speech.reads:
        made.add(("wolf" if read.verdict == "wolf" else "good", read.seat))
        if read.verdict in game.board.ruleset.gods:
            made.add(("seer" if read.verdict == "seer" else "god", read.seat))
    unknown = ["plan"] * (speech.claim in ("seer", None))
    for role, kind, event in (("seer", "check", "check"), ("witch", "saved", "save")):
        if speech.claim == role == game.roles[speech.seat - 1]:
            done = [e for e in game.events if e.kind == event and e.round <= speech.round]
            made |= {(kind, e.target) for e in done}
        elif speech.claim in (role, None):
            unknown.append(kind)
    return Example(speech.text, speech.seat, game.board, made, tuple(unknown), weight)


def of_a_model(speech, for_roles):
    said = speech.said
    made = {("claim", said.claim), ("call", said.call), *((v.verdict, v.seat) for v in said.reads)}
    made |= {("check", check.seat) for check in said.checks}
    unknown = ["seer", "god", "kill", "will_claim"]
    unknown += {"seer": ["plan"], "witch": ["saved"]}.get(said.claim, [])
    return Example(
        speech.text, speech.speaker, speech.board, made, tuple(unknown), for_roles=for_roles
    )


def no_confession(speech, game):
    """FanLang-9 has no labels, but its good players do not confess. They often say "I am a wolf, so
    why would I…?" with no "if", which is worth learning from.
    """
    return Example(speech.text, speech.seat, game.board, set(), only_about="werewolf")


def filled_in(template, labels, language, rng, weight, seat_names):
    me, *others = rng.sample(range(1, BOARD.size + 1), 4)
    god = rng.choice(["witch", "hunter", "guard", "knight", "medium"])
    values = dict(zip("abc", others, strict=True))
    values |= {"card": rng.choice([god, god, "seer", "villager"]), "god": god, "me": me}
    names, style = load_phrases(language)["roles"], rng.choice(seat_names)
    words = {k: names[v] if isinstance(v, str) else style.format(v) for k, v in values.items()}
    text = re.sub(r"\(([^()]*)\)", lambda found: rng.choice(found[1].split("|")), template)
    statements = [label.split() for label in labels.split(", ") if label]
    made = {(kind, values.get(about, about)) for kind, about in statements}
    # Night talk is never heard as a day's speech, nor the other way round.
    by_night = any(kind in ("kill", "will_claim") for kind, _ in made)
    unknown = [k for k in model.KINDS if by_night and k not in ("kill", "will_claim")]
    kinds = {kind for kind, _ in made}
    unknown += ["kill"] * ("call" in kinds)
    # To tell of a check or a rescue implies a claim, which these labels leave out.
    unknown += ["claim"] * ("claim" not in kinds and bool(kinds & {"check", "saved", "plan"}))
    return Example(text.format(**words).strip(), me, BOARD, made, tuple(unknown), weight)


def written_examples():
    rng = random.Random(0)
    sentences = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text("utf-8"))
    for language, groups in sentences.items():
        for labels, templates in groups.items():
            weight = CONFESSION_WEIGHT if labels == "claim werewolf" else WRITTEN_WEIGHT
            for template in templates:
                copies = min(COPIES[language], 4 * template.count("|") + 4)
                for _ in range(copies):
                    yield filled_in(template, labels, language, rng, weight, SEAT_NAMES[language])
        for table, keys in built_in(language, "voice.toml").items():
            for key, lines in keys.items():
                labels = BOTS_LINES.get(f"{table}.{key}", BOTS_LINES.get(table, ""))
                for line in lines * 4:
                    template = line.format(seat="{a}", other="{b}", role="{card}")
                    yield filled_in(template, labels, language, rng, BOTS_WEIGHT, ["{}"])


def fit(examples):
    """Returns the features, and a row of weights for each."""
    rows, groups, truths, weights = [], [], [], []
    for example in examples:
        own = {}
        for passage in passages(example.text):
            for word, _, features in mentions(words_of(passage, example.speaker, example.board)):
                for about in word.seats or (word.role,):
                    own.setdefault(about, []).append(set(features))
        for about, found in own.items():
            if example.only_about not in (None, about):
                continue
            kinds = model.ABOUT_ROLES if isinstance(about, str) else model.ABOUT_SEATS
            rows += found
            groups += [len(truths)] * len(found)
            truths.append([(kind, about) in example.made for kind in model.KINDS])
            weight = example.weight * (example.for_roles if isinstance(about, str) else 1)
            weights.append(
                [weight * (k in kinds and k not in example.unknown) for k in model.KINDS]
            )
    uses = Counter(feature for row in rows for feature in row)
    names = sorted(feature for feature, count in uses.items() if count >= FEWEST_USES)
    columns = {name: column for column, name in enumerate(names)}
    indices = [sorted(columns[f] for f in row if f in columns) for row in rows]
    starts = np.cumsum([0, *map(len, indices)])
    x = sparse.csr_array((np.ones(starts[-1], np.float32), np.concatenate(indices), starts))
    pool = sparse.csr_array((np.ones(len(groups)), (groups, range(len(groups)))))
    truth, weight = np.array(truths, float), np.array(weights)
    # Features differ a thousandfold in how often they occur, and the search is far quicker in this scale.
    scale = 1 / np.sqrt(PENALTY + 0.02 * x.sum(axis=0))[:, None]

    def objective(flat):
        w = flat.reshape(len(names), -1) * scale
        odds = np.exp(np.clip(x @ w.astype(np.float32), -30, 30).astype(float))
        total = pool @ odds
        loss = (weight * (np.log1p(total) - truth * np.log(total))).sum()
        slope = (weight * (special.expit(np.log(total)) - truth) / total)[groups] * odds
        gradient = x.T @ slope.astype(np.float32) + PENALTY * w
        return loss + PENALTY * (w**2).sum() / 2, (gradient * scale).ravel()

    start = np.zeros(len(names) * len(model.KINDS))
    options = {"maxiter": 120, "maxcor": 5}
    best = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return names, best.x.reshape(len(names), -1) * scale


def save(names, weights):
    whole = np.round(weights * model.UNITS).astype(np.int16)
    kept = np.abs(whole).max(axis=1) >= 3
    text = "\n".join(name for name, keep in zip(names, kept, strict=True) if keep)
    np.savez_compressed(
        model.WEIGHTS_FILE, features=np.frombuffer(text.encode(), np.uint8), weights=whole[kept]
    )


def main():
    parser = people.fit_parser(__doc__)
    arguments = parser.parse_args()
    chinese = people.chinese_games(
        arguments.data, (2, 3, 4) if arguments.validate else (1, 2, 3, 4)
    )
    english = people.english_games(arguments.data, test=False)
    examples = []
    for speech, game in people.speeches_in(chinese):
        if people.is_labelled(game):
            examples.append(labelled(speech, game, 1.0))
        elif game.roles[speech.seat - 1] != "werewolf":
            examples.append(no_confession(speech, game))
    if not arguments.validate:
        examples += [labelled(*each, ENGLISH_WEIGHT) for each in people.speeches_in(english)]
    thirds = (2,) if arguments.validate else (1, 2)
    examples += [
        of_a_model(each, REAL_CLAIMS_WEIGHT)
        for each in models_talk.in_games(arguments.data, thirds)
    ]
    for language in ("en", "zh"):
        examples += [
            of_a_model(each, RARE_WEIGHT) for each in models_talk.written(language, thirds)
        ]
    save(*fit([*examples, *written_examples()]))
    if arguments.validate:
        unseen = people.chinese_games(arguments.data, (people.VALIDATION,))
        print_scores("People, in Chinese", peoples(unseen))
        print_scores("People, in English", peoples(english))
        print_models_scores(arguments.data, models_talk.VALIDATION)


if __name__ == "__main__":
    main()
