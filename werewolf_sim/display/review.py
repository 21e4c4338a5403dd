"""A game's review in words: its marked moves, and the command that tests each."""

from collections.abc import Iterator, Sequence
from typing import Any

from werewolf_sim.display.commands import command
from werewolf_sim.display.resources import labels
from werewolf_sim.display.story import narrator_of, steps, words_of
from werewolf_sim.engine import events as ev
from werewolf_sim.engine.transcript import Transcript
from werewolf_sim.experiment.agent_code import BOTS
from werewolf_sim.experiment.sharing import copy_of
from werewolf_sim.language.prompter import shortened
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import GameRow
from werewolf_sim.studies.review import Move, Review

_BARS, _LONGEST_SPEECH = "▁▂▃▄▅▆▇█", 150


def words_for(move: Move, game: Transcript, language: str) -> str:
    """A move in words, with the roles of the players that it was aimed at."""
    teller, words = narrator_of(game, language), labels(language)
    made = game.decisions[move.first - 1]
    own = (s for s in steps(game, also=[move.last]) if any(n == move.last for n, _ in s.decisions))
    step = next(own, None)
    event = step and step.event
    if isinstance(event, ev.Speech) and not event.silent:
        role = teller.role(game.roles[event.seat - 1])
        said = teller.words["semicolon"].join(
            s.words for s in teller.statements(event)
        ) or shortened(event.text, _LONGEST_SPEECH)
        return str(words["speech_of"]).format(
            teller.player(event.seat), role, " ".join(said.split())
        )
    line = words_of(step, game, language) if step else teller.player(made.seat)
    target = getattr(event, "target", None)
    seats: Sequence[int] = [target] if isinstance(target, int) else []
    if isinstance(event, ev.Ballot):
        seats = event.leaders
    cards = (
        words["card_of"].format(teller.player(s), teller.role(game.roles[s - 1])) for s in seats
    )
    return teller.words["space"].join([line, *cards])


def fork_command(run: Reader, folder: str, row: GameRow, move: Move) -> str:
    """The command that forks the game at a move.

    It seats bots in place of other agents, which a fork would have to be given and might have to
    pay for.
    """
    kinds = {run.meta.agents.get(seat.agent, {}).get("type") for seat in row.seat_list()}
    words: list[object] = ["fork", folder, row.game, "--at", move.first]
    words += [] if kinds <= set(BOTS) else ["--agent", "heuristic"]
    copies = [copy_of(name) for name in run.meta.experiment.get("plugins", ())]
    plugins = [f"{folder}/{name}" for name in copies if (run.folder / name).is_file()]
    for plugin in plugins or [plugin.name for plugin in run.meta.ruleset.plugins]:
        words += ["--plugin", plugin]
    return command(*words, "--out", f"{folder}-game-{row.game}-at-{move.first}")


def summary(run: Reader, number: int, reviewed: Review, language: str) -> dict[str, Any]:
    """What `review --json` prints."""
    row, game = run.game_so_far(number)
    moves = [
        {
            "decision": move.first,
            "last_decision": move.last,
            "round": game.decisions[move.first - 1].round,
        }
        | {"before": move.before, "after": move.after, "change": round(move.change, 4)}
        | {"words": words_for(move, game, language)}
        | {"fork": fork_command(run, str(run.folder), row, move)}
        for move in reviewed.marked
    ]
    note = labels(language)["chances_help"]
    return {
        "game": number,
        "winner": game.winner,
        "chances": reviewed.chances,
        "moves": moves,
        "note": note,
    }


def lines(reviewed: dict[str, Any], game: Transcript, language: str) -> Iterator[str]:
    words, chances = labels(language), reviewed["chances"]
    result = words.get(f"{game.winner}_won", game.winner or words["undecided"])
    yield f"{words['game'].format(reviewed['game'])} · {result} · {words['chances']}\n"
    stages: dict[str, list[int]] = {}
    for index, made in enumerate(game.decisions):
        stage = narrator_of(game, language).phrases["events"][
            "night" if made.phase == "night" else "day"
        ]
        stages.setdefault(stage.format(round=made.round), []).append(index)
    for stage, own in stages.items():
        bars = "".join(_BARS[min(7, int(8 * chances[index]))] for index in own)
        yield f"  {stage:<9} #{own[0] + 1:<4}{chances[own[0]]:>4.0%}  {bars}"
    yield f"\n{words['turning_points']}"
    for move in reviewed["moves"]:
        numbers = "-".join(dict.fromkeys(map(str, (move["decision"], move["last_decision"]))))
        yield f"\n  #{numbers}  {move['before']:.0%} → {move['after']:.0%}  {move['words']}"
        yield f"    {move['fork']}"
    yield f"\n{reviewed['note']}"
