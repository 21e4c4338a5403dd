"""A judge's guesses at who is a wolf, scored against the cards.

The intervals come from a bootstrap over deals, since the guesses about one game go together.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from werewolf_sim.analysis.answers import Answered, judge_sees
from werewolf_sim.analysis.intervals import (
    FEWEST_DEALS,
    Floats,
    Z,
    sign_flip_floor,
    t_p_value,
    t_quantile,
)
from werewolf_sim.engine.events import GameOver
from werewolf_sim.engine.public import PublicState

FALSE_ALARMS, _RESAMPLES = 0.05, 400
_STUDY = ["study", "sees", "labelled_by_model"]
_GUESS = ["deal_key", "game", "event", "seat", "wolf"]
_COLUMNS = "field count deals auroc auroc_low auroc_high caught caught_low caught_high"


def judge_name(study: object, sees: object, model: object) -> str:
    return f"{study} ({sees}) by {model}"


def guesses_in(own: Answered) -> Iterator[tuple[Any, ...]]:
    """A seat whose side the judge has been shown is no guess, and is left out."""
    game, question, about_speaker = own.game, own.study.experiment, own.study.schedule.get("guess")
    beliefs = [name for name, field in question["answer"].items() if field["type"] == "beliefs"]
    shown_to_judge = judge_sees(own.study)
    is_asked = shown_to_judge and "truth" not in shown_to_judge and (beliefs or about_speaker)
    for answer, fields in own.answers if is_asked else ():
        if not fields or answer.check_only:
            continue
        past = (event for event in game.events[: answer.event] if type(event) is not GameOver)
        public = PublicState.after(past, game.board)
        shown = {proof.seat for proof in public.proofs if proof.wolf is not None}
        # A judge that lists only its suspects has given the other players no suspicion.
        unlisted = dict.fromkeys((seat for seat in public.alive if seat != answer.seat), 0)
        guesses = {
            name: unlisted | {b["seat"]: b["wolf"] for b in fields[name]} for name in beliefs
        }
        if about_speaker:
            guesses[about_speaker] = {answer.seat: fields[about_speaker]}
        for name, by_seat in guesses.items():
            for seat in by_seat.keys() - shown:
                wolf = game.roles[seat - 1] in game.board.ruleset.wolves
                yield answer.author, name, answer.event, seat, wolf, float(by_seat[seat])


def score_guesses(rows: list[tuple[Any, ...]]) -> tuple[pd.DataFrame, list[tuple[Any, ...]]]:
    """The table `wolf_guesses`, and the rows of `label_differences` that compare its studies."""
    columns = [*_STUDY, "field", "event", "seat", "wolf", "score", "game", "deal_key"]
    scored, differences = [], []
    for field, guesses in pd.DataFrame(rows, columns=columns).groupby("field"):
        studies = dict(list(guesses.groupby(_STUDY)))
        for study, own in studies.items():
            if own["wolf"].nunique() == 2:
                deals, samples = own["deal_key"].nunique(), _resampled(own, "score")
                estimates = [x for each in samples.T for x in _estimate(each, deals, lowest=0)[:3]]
                scored.append((*study, field, len(own), deals, *estimates))
        for other, one in combinations(studies, 2):
            both = studies[one].merge(studies[other], on=_GUESS)
            if both["wolf"].nunique() == 2:
                deals, names = both["deal_key"].nunique(), (judge_name(*one), judge_name(*other))
                gaps = _resampled(both, "score_x") - _resampled(both, "score_y")
                differences += [
                    (
                        "studies",
                        field,
                        value,
                        "both",
                        *names,
                        deals,
                        *_estimate(gap, deals, lowest=-1),
                    )
                    for value, gap in zip(("auroc", "caught"), gaps.T, strict=True)
                ]
    return pd.DataFrame(scored, columns=[*_STUDY, *_COLUMNS.split()]), differences


def _resampled(guesses: pd.DataFrame, column: str) -> Floats:
    """The AUROC and the share caught: first in the data, and then in each resample of the deals."""
    deal, deals = pd.factorize(guesses["deal_key"], sort=True)
    level = pd.factorize(-guesses[column], sort=True)[0]
    wolf, size = guesses["wolf"].to_numpy(float), len(deals)
    draws = np.random.default_rng(0).multinomial(size, np.ones(size) / size, _RESAMPLES)
    curves = []
    for times in (np.ones(size), *draws):
        hits, alarms = (
            np.bincount(level, times[deal] * each).cumsum() for each in (wolf, 1 - wolf)
        )
        if hits[-1] and alarms[-1]:
            hits, alarms = np.r_[0, hits / hits[-1]], np.r_[0, alarms / alarms[-1]]
            curves.append((np.trapezoid(hits, alarms), np.interp(FALSE_ALARMS, alarms, hits)))
    return np.array(curves)


def _estimate(samples: Floats, deals: int, lowest: int) -> tuple[float, float, float, float]:
    """The value, its interval, and the p-value for a value of 0."""
    value, error = float(samples[0]), float(samples.std() * np.sqrt(deals / max(1, deals - 1)))
    reach, p = float(t_quantile(deals - 1)) * error, sign_flip_floor(deals * (abs(value) > 1e-9))
    if deals < FEWEST_DEALS or error < 1e-9:  # The spread between deals cannot be trusted.
        reach = max(reach, Z**2 / (deals + Z**2))
    if error >= 1e-9:
        p = max(p, t_p_value(value / error, deals - 1))
    return value, max(lowest, value - reach), min(1, value + reach), p
