"""A game's review in words: its marked moves, and the commands that test them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import msgspec

from werewolf_sim.display.commands import command
from werewolf_sim.display.resources import labels
from werewolf_sim.display.story import narrator_of, steps, words_of
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.experiment.sharing import copy_of
from werewolf_sim.language.prompter import shortened
from werewolf_sim.store.reader import Reader
from werewolf_sim.studies.review.findings import Mark, Review

_BARS, _LONGEST_SPEECH = "▁▂▃▄▅▆▇█", 150


def review_command(run: Reader, folder: str, number: int) -> str:
    return command("review", folder, number, *_plugin_options(run, folder))


def summary(
    run: Reader,
    number: int,
    review: Review,
    language: str,
    folder: str,
    named: Sequence[object] = (),
) -> dict[str, Any]:
    """What `review --json` prints. `named` has the options by which the user named who plays on."""
    game, words = run.transcript(number), labels(language)
    held = [seat.agent for seat in run.game(number).seat_list()]
    stand_ins = {s: name for s, name in enumerate(review.players, 1) if name != held[s - 1]}
    seating = _seating(review.players, stand_ins, named)

    def fork(at: int, *force: str) -> str:
        out = f"{folder}-game-{number}-at-{at}{'-forced' * bool(force)}"
        options = [*force, *seating, *named, *_plugin_options(run, folder), "--out", out]
        return command("fork", folder, number, "--at", at, *options)

    def move(mark: Mark) -> dict[str, Any]:
        before, after, other = mark.before, mark.after, mark.alternative
        return {
            "decision": mark.first,
            "last_decision": mark.last,
            "round": game.decisions[mark.first - 1].round,
            "stretch": mark.is_stretch,
            "before": before.chance,
            "before_interval": [before.low, before.high],
            "after": after.chance,
            "after_interval": [after.low, after.high],
            "change": round(after.chance - before.chance, 4),
            "words": _words_for(mark, game, language),
            "fork": fork(mark.first),
            "alternative": other
            and {
                "force": other.force,
                "after": other.after.chance,
                "after_interval": [other.after.low, other.after.high],
                "fork": fork(mark.first, "--force", other.force),
            },
        }

    comma = narrator_of(game, language).words["comma"]
    replaced = [
        words["stands_in"].format(
            name, comma.join(str(seat) for seat in stand_ins if stand_ins[seat] == name)
        )
        for name in dict.fromkeys(stand_ins.values())
    ]
    return {
        "game": number,
        "winner": game.winner,
        "note": " ".join([*replaced, words["chances_help"]]),
        "players": list(review.players),
        "chances": review.chances(),
        "measured": [
            {"decisions_made": made} | msgspec.structs.asdict(chance)
            for made, chance in review.points.items()
        ],
        "moves": list(map(move, review.marked)),
    }


def lines(reviewed: dict[str, Any], game: Transcript, language: str) -> Iterator[str]:
    words, chances = labels(language), reviewed["chances"]
    result = words.get(f"{game.winner}_won", game.winner or words["undecided"])
    yield reviewed["note"]
    yield f"\n{words['game'].format(reviewed['game'])} · {result} · {words['chances']}\n"
    events, stages = narrator_of(game, language).phrases["events"], dict[str, list[int]]()
    for index, made in enumerate(game.decisions):
        stage = events["night" if made.phase == "night" else "day"].format(round=made.round)
        stages.setdefault(stage, []).append(index)
    for stage, own in stages.items():
        bars = "".join(_BARS[min(7, int(8 * chances[index]))] for index in own)
        yield f"  {stage:<9} #{own[0] + 1:<4} {bars}"
    yield f"\n{words['turning_points' if reviewed['moves'] else 'no_turning_point']}"

    def figure(row: dict[str, Any], key: str) -> str:
        low, high = row[f"{key}_interval"]
        return f"{row[key]:.0%}" + (f" ({100 * low:.0f}–{100 * high:.0f})" if low < high else "")

    for move in reviewed["moves"]:
        numbers = "-".join(dict.fromkeys(map(str, (move["decision"], move["last_decision"]))))
        yield f"\n  #{numbers}  {figure(move, 'before')} → {figure(move, 'after')}  {move['words']}"
        if other := move["alternative"]:
            yield "    " + words["alternative"].format(other["force"], figure(other, "after"))
        yield f"    {(other or move)['fork']}"


def _seating(
    players: Sequence[str], stand_ins: dict[int, str], named: Sequence[object]
) -> list[str]:
    """The options that give `fork` the stand-ins whom the user's own options do not name."""
    if "--agent" in named:
        return []
    given = {str(v).partition("=")[0].strip() for flag, v in pairwise(named) if flag == "--seat"}
    if stand_ins and not given and len(set(players)) == 1:
        return ["--agent", players[0]]
    rest = (f"{seat}={name}" for seat, name in stand_ins.items() if str(seat) not in given)
    return [word for seat in rest for word in ("--seat", seat)]


def _plugin_options(run: Reader, folder: str) -> list[object]:
    """The files that the user has named, or else the run's copies of them."""
    copies = [copy_of(name) for name in run.meta.experiment.get("plugins", ())]
    stored = [f"{folder}/{name}" for name in copies if (run.folder / name).is_file()]
    files: Sequence[object] = run.plugins or stored or [p.name for p in run.meta.ruleset.plugins]
    return [word for file in files for word in ("--plugin", file)]


def _words_for(mark: Mark, game: Transcript, language: str) -> str:
    """A move in words, with the roles of the players that it was aimed at."""
    teller, words = narrator_of(game, language), labels(language)
    own = (s for s in steps(game, also=[mark.last]) if any(n == mark.last for n, _ in s.decisions))
    step, made = next(own, None), game.decisions[mark.last - 1]
    event = step and step.event
    if made.question == "vote":  # An open ballot is told by its count, and not by its last vote.
        ballots = (each for each in game.events[made.after :] if isinstance(each, ev.Ballot))
        event = next(ballots, event)
        step = next((s for s in steps(game) if s.event is event), step)
    if isinstance(event, ev.Speech) and not event.silent:
        statements = teller.words["semicolon"].join(s.words for s in teller.statements(event))
        said = " ".join((statements or shortened(event.text, _LONGEST_SPEECH)).split())
        role = teller.role(game.roles[event.seat - 1])
        line = words["speech_of"].format(teller.player(event.seat), role, said)
    else:
        target = getattr(event, "target", None)
        seats: Sequence[int] = [target] if isinstance(target, int) else []
        cards = (
            words["card_of"].format(teller.player(seat), teller.role(game.roles[seat - 1]))
            for seat in (event.leaders if isinstance(event, ev.Ballot) else seats)
        )
        told = words_of(step, game, language) if step else teller.player(made.seat)
        line = teller.words["space"].join([told, *cards])
    return str(words["stretch"].format(line) if mark.is_stretch else line)
