"""What a run shows and what it does not, in plain sentences."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from werewolf_sim.analysis.differences import reversed_pair, scope_of
from werewolf_sim.analysis.intervals import fewest_deals
from werewolf_sim.analysis.sample import GameTotals
from werewolf_sim.analysis.usage import call_notes, fallback_note
from werewolf_sim.base.safe import without_folders
from werewolf_sim.store.database import BACKGROUND_FOLDER
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import Meta

_MOST_SENTENCES, _MOST_PAIRS = 12, 6


def _as(side: str) -> str:
    words = {"both": "", "good": " as the good side", "others": " in the other roles"}
    return words.get(side, f" as {side.replace('_', ' ')}")


def findings(
    differences: pd.DataFrame,
    by_side: pd.DataFrame,
    margin: float | None,
    leaderboard: pd.DataFrame,
) -> list[str]:
    """`margin` is given for a run that stopped early. Pairs that are not distinct are within it."""
    if by_side.empty:
        return ["No game is finished yet."]
    if differences.empty:
        rates = [
            f"{row['agent']} won {row['rate']:.1%} of {count(row['games'], 'game')}{_as(row['side'])} "
            f"(95% interval {100 * row['low']:.1f} to {row['high']:.1%})."
            for row in by_side.to_dict("records")
        ]
        unpaired = "No two agents played the same deals in the same place, so none are compared."
        if len(rates) > _MOST_SENTENCES:
            return [f"{unpaired} The tables give each one's win rates."]
        return rates + [unpaired] * (by_side["agent"].nunique() > 1)
    pairs = differences.groupby(["agent", "other", "role"], sort=False, dropna=False)
    if len(pairs) > _MOST_PAIRS:
        return _about_the_ranking(leaderboard, differences, margin)
    return [_verdict(rows.to_dict("records"), len(differences), margin) for _, rows in pairs]


def _about_the_ranking(
    leaderboard: pd.DataFrame, differences: pd.DataFrame, margin: float | None
) -> list[str]:
    pairs, sentences = differences.drop_duplicates(["agent", "other", "role"]), []
    for role, rows in leaderboard.groupby("role", sort=False, dropna=False):
        own = pairs[pairs["role"] == role] if isinstance(role, str) else pairs
        first, *others = rows["agent"]
        apart = own[own["distinct"] & ((own["agent"] == first) | (own["other"] == first))]
        level = [name for name in others if name not in {*apart["agent"], *apart["other"]}]
        whom = f"the next {len(level)}" if level == others[: len(level)] else f"{len(level)} others"
        whom = " or ".join(level) if len(level) < 3 else whom
        where = _as(role if isinstance(role, str) else "both")
        if not level:
            sentences.append(f"{first} ranks first{where}, and differs from every other.")
        elif len(level) < len(others):
            sentences.append(f"This run cannot tell the leader{where}, {first}, from {whom}.")
        else:
            sentences.append(f"This run shows no best agent{where}.")
    told = f"Of {len(pairs):,} pairs, {pairs['distinct'].sum():,} can be told apart."
    if not pairs["distinct"].all():
        needed = pairs[~pairs["distinct"]]["games_needed"].dropna()
        if margin:
            told += f" The rest are within {100 * margin:g} points."
        elif len(needed):
            told += _games_to_find(" in the rest", needed.median())
    return [*sentences, told]


def role_findings(ratings: pd.DataFrame, differences: pd.DataFrame) -> list[str]:
    """Whom the best agent in each role is known to be ahead of. Roles with one verdict share a sentence."""
    verdicts: dict[str, list[str]] = {}
    for role, rows in ratings[ratings["identified"]].groupby("role", sort=False):
        first, *others = rows["agent"]
        told = differences[(differences["role"] == role) & differences["distinct"]]
        apart = {*told[told["agent"] == first]["other"], *told[told["other"] == first]["agent"]}
        behind = [name for name in others if name in apart]
        if not behind:
            verdict = "these games show no best agent"
        elif behind == others:
            verdict = f"{first} is the best"
        else:
            level = [name for name in others if name not in apart]
            worse, alike = (
                word.join(names) if len(names) < 3 else f"{len(names)} others"
                for word, names in ((" and ", behind), (" or ", level))
            )
            verdict = f"{first} is better than {worse}, but cannot be told from {alike}"
        verdicts.setdefault(verdict, []).append(str(role).replace("_", " "))
    return [f"As {', '.join(roles)}: {verdict}." for verdict, roles in verdicts.items()]


def unrated_roles(ratings: pd.DataFrame, shared_by_side: bool) -> list[str]:
    """Where one agent plays a whole side, the table of win rates already says that its roles are one."""
    shared = ratings[ratings.groupby("role")["agent"].transform("size") > 1]
    unrated = shared[~shared["identified"]]
    if unrated.empty or shared_by_side:
        return []
    whom = "some agents" if shared["identified"].any() else "any agent"
    return [
        f"These games cannot rate {whom} as {', '.join(unrated['role'].unique())}. That takes games "
        'in which an agent gains or loses that one seat, as with design = "seat" or `werewolf bench`.'
    ]


def _games_to_find(where: str, games: float) -> str:
    if pd.isna(games):
        return " Too few deals differ to say how many games it would take."
    return f" Finding a 5-point gap{where} would take a run of about {float(f'{games:.2g}'):,.0f} games."


def factor_findings(factors: pd.DataFrame) -> list[str]:
    """A sentence for each factor, on its clearest effect."""
    sentences = []
    for _, rows in factors.groupby(["factor", "role"], sort=False, dropna=False):
        overall = rows[rows["side"] == "both"]
        telling = next(
            t
            for t in (overall[overall["distinct"]], rows[rows["distinct"]], overall, rows)
            if len(t)
        )
        row = max(telling.to_dict("records"), key=lambda each: abs(each["difference"]))
        gap, low, high = (100 * row[key] + 0 for key in ("difference", "low", "high"))
        verdict = "matters" if row["distinct"] else "has no clear effect"
        sentences.append(
            f"The factor {row['factor']} {verdict}{_as(scope_of(row))}: {row['level']} minus "
            f"{row['other']} is {gap:+.1f} points (95% interval {low:.1f} to {high:.1f}, "
            f"{count(row['deals'], 'deal')}, {_corrected_p(row)})."
        )
    return sentences


def _verdict(rows: list[dict[Any, Any]], comparisons: int, margin: float | None) -> str:
    """One sentence on a pair: overall if that is clear, or else on a side where it is."""
    row = next((row for row in rows if row["distinct"]), rows[0])
    ahead, behind, gap, low, high = (
        (row if row["difference"] >= 0 else reversed_pair(row))[key]
        for key in ("agent", "other", "difference", "low", "high")
    )
    interval = (
        f"95% interval {100 * low + 0:.1f} to {100 * high:.1f}, {count(row['deals'], 'deal')}"
    )
    if row["distinct"]:
        overall = " Over both sides the run cannot tell them apart." if row is not rows[0] else ""
        return (
            f"{ahead} wins more often than {behind}{_as(scope_of(row))}, by {100 * gap:.1f} points "
            f"({interval}, {_corrected_p(row)}).{overall}"
        )
    if margin:
        return (
            f"{ahead} and {behind} are within {100 * margin:g} points of each other{_as(scope_of(row))}: "
            f"the gap is {100 * gap:.1f} points ({interval})."
        )
    if row["deals"] < (fewest := fewest_deals(comparisons)):
        return (
            f"This run cannot tell {ahead} from {behind}{_as(scope_of(row))}. It is too short: "
            f"luck could explain any result in {count(row['deals'], 'deal')} of the cards. "
            f"Play at least {fewest}."
        )
    if low > 0:
        interval += f", but {_corrected_p(row)} over all the comparisons"
    return (
        f"This run cannot tell {ahead} from {behind}{_as(scope_of(row))}: the gap is {100 * gap:.1f} "
        f"points ({interval}).{_games_to_find('', row['games_needed'])}"
    )


def fork_findings(forks: pd.DataFrame) -> list[str]:
    rows, sentences = forks.to_dict("records"), []
    if len(rows) == 1:
        rate, low, high = (rows[0][key] for key in ("wolf_rate", "low", "high"))
        return [
            f"From here the wolves win {rate:.1%} (95% interval {100 * low:.1f} to {high:.1%}). "
            "To compare it with another fork of this game, give both to `werewolf report`."
        ]
    for row in (row for row in rows if row["pairs"]):
        gap, low, high = (100 * row[f"difference{end}"] for end in ("", "_low", "_high"))
        verdict = (
            "The change matters" if row["p_holm"] < 0.05 else "These games cannot show an effect"
        )
        sentences.append(
            f"{verdict}: the wolves win {row['wolf_rate']:.1%} in {row['run']} and "
            f"{rows[0]['wolf_rate']:.1%} in {rows[0]['run']}. The gap is {gap:+.1f} points "
            f"(95% interval {low:.1f} to {high:.1f}, {count(row['pairs'], 'pair')} of games, "
            f"{_corrected_p(row)})."
        )
    return sentences


def _corrected_p(row: dict[Any, Any]) -> str:
    return "corrected p " + ("< 0.001" if row["p_holm"] < 0.001 else f"= {row['p_holm']:.3f}")


def caveats(
    runs: Sequence[Reader],
    counts: GameTotals,
    ratings: pd.DataFrame,
    models: pd.DataFrame,
    fallback_rates: "pd.Series[float]",
) -> list[str]:
    notes = [note for run in runs for note in _about_run(run, named=len(runs) > 1)]
    for number, what in (
        (
            counts.winners["draw"],
            "ended in a draw: a loss for all in win rates, left out of ratings",
        ),
        *(
            (won, f"went to the {side}: left out of ratings")
            for side, won in counts.winners.items()
            if side not in ("good", "wolves", "draw")
        ),
        (counts.undecided, "had no winner where the record ends: left out"),
        (counts.repeated, "repeated another: left out"),
        (
            counts.in_incomplete_deals,
            "fell in incomplete deals: left out of comparisons and ratings",
        ),
    ):
        if number:
            notes.append(f"{count(number, 'game')} {what}.")
    people = {
        name for run in runs for name, own in run.meta.agents.items() if own.get("type") == "human"
    }
    for agent, rate in fallback_rates[fallback_rates > 0].items():
        why = "for missed deadlines" if agent in people else "in place of unusable replies"
        notes.append(fallback_note(str(agent), rate, why))
    for row in models[models["unknown_cost_calls"] > 0].to_dict("records"):
        notes.append(
            f"The cost of {count(row['unknown_cost_calls'], 'call')} by {row['agent']} is unknown: "
            "no price, no token count, or no reply: it timed out, was cut off, or is in flight."
        )
    if ratings["agent"].nunique() > 1:
        for side, rows in ratings[~ratings["identified"]].groupby("side"):
            need = (
                "games that link them to the rated agents, directly or through others"
                if side == "both"
                else "games in which that side's line-up changes and the other's does not"
            )
            names = ", ".join(rows["agent"])
            notes.append(
                f"These games cannot identify a rating{_as(str(side))} for {names}: that takes {need}."
            )
    return list(dict.fromkeys(notes))


def _about_run(run: Reader, named: bool) -> Iterator[str]:
    meta, prefix = run.meta, f"{run.name}: " if named else ""
    if missing := run.unfinished():
        why = f" ({without_folders(meta.stopped).rstrip('.')})" if meta.stopped else ""
        yield (
            f"{prefix}{missing:,} of {count(meta.planned, 'game')} {'is' if missing == 1 else 'are'} "
            f"unfinished{why}. Long games are likelier to be cut off, so finish the run before "
            "you rely on it."
        )
    if suite := meta.schedule.get("suite"):
        yield f"This is the bench's suite {suite}, on {meta.boards[0].name}."
        if "model" not in meta.agents[meta.background or ""]:
            yield "The table is a bot. It hears claims and accusations, but follows no argument."
        yield from (f"{name} has prompts of its own." for name in meta.templates)
    if (background := meta.background) and not meta.schedule.get("each_role"):
        yield f"The other seats were held by the background, {background}, and are left out."
        if not (run.folder / BACKGROUND_FOLDER).is_dir():
            yield (
                f"{prefix}{background} has not played the compared seat itself. A bot does so when "
                "the run is next played; enter a model again under another name."
            )
    if meta.experiment.get("stop") == "decided":
        yield prefix + _about_stopping(meta, pooled=named)
    if len(seated := [row.person for row in run.people()]) > len(set(seated)):
        yield (
            f"{prefix}{count(len(set(seated)), 'link')} played {count(len(seated), 'seat')}. The intervals "
            "hold for these people, and do not allow for others playing differently."
        )
    if learners := [name for name, identity in meta.agents.items() if identity.get("remembers")]:
        yield (
            f"{prefix}What {' and '.join(learners)} learnt in one deal bears on the next, so the "
            "intervals hold for this history of learning alone. Repeat the run with other seeds."
        )
    if len(meta.boards) > 1 and meta.design.is_imported:
        yield f"{prefix}The games were played on {len(meta.boards)} different boards or sets of rules."
    if meta.design.is_fork:
        yield "A fork's games go on from one position, so its intervals hold for that position alone."
    yield from (prefix + note for note in call_notes(run))
    for study in run.annotations():
        yield from (f"{prefix}In {study.name}: {note}" for note in call_notes(study))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _about_stopping(meta: Meta, pooled: bool) -> str:
    within = f"within {100 * meta.experiment.get('margin', 0):g} points"
    outcome = (
        f"The run stopped after deal {meta.decided}, when each pair was told apart or shown to be {within}."
        if meta.decided
        else f"Some pair is not yet told apart, or shown to be {within}."
    )
    if pooled:
        return f"{outcome} These pooled intervals do not allow for stopping early."
    return f"{outcome} The differences allow for stopping early; the other intervals do not."
