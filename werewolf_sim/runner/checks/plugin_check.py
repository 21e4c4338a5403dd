"""`check_plugin`: do a user's roles and protocols keep secrets, repeat, and let the game end?"""

import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike

from msgspec import structs

from werewolf_sim.agents.heuristic import HeuristicAgent
from werewolf_sim.agents.random_agent import RandomAgent
from werewolf_sim.base.errors import InputError, PluginError
from werewolf_sim.base.languages import LANGUAGES
from werewolf_sim.base.user_code import explain
from werewolf_sim.engine.boards import Board
from werewolf_sim.engine.game import GameState, new_game, transcript_of
from werewolf_sim.engine.parts import Role, Talk
from werewolf_sim.engine.ruleset import Ruleset
from werewolf_sim.language.narrator import narrator
from werewolf_sim.language.prompter import Prompter, PromptStyle
from werewolf_sim.plugins.boards import DEFAULT_BOARD, BoardLike, make_board
from werewolf_sim.plugins.description import describe, described_ruleset
from werewolf_sim.plugins.loading import built_in_rules, load_ruleset
from werewolf_sim.records.export import to_record
from werewolf_sim.records.record import parse_record
from werewolf_sim.records.referee import referee
from werewolf_sim.runner.checks.agent_check import CheckError, in_new_process
from werewolf_sim.runner.checks.leaks import leaks
from werewolf_sim.store.formats import decode_game, encode_game

MAX_DECISIONS_A_ROUND = 2000
Trial = tuple[Board, int]  # A board and a seed.


class _FaultError(Exception):
    """Something that is wrong with the plug-in, said in full."""


def check_plugin(
    plugins: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    board: BoardLike | None = None,
    rules: Mapping[str, object] | None = None,
    games: int = 20,
) -> None:
    """Play `games` games with each role and protocol in these files, or on `board`.

    Raises an AssertionError that lists leaks, exceptions, idle verbs, and games that do not end, repeat, or
    survive being stored and refereed.
    """
    ruleset = load_ruleset(plugins)
    if not ruleset.plugins:
        raise InputError('check_plugin takes a file, such as check_plugin("raven.py").')
    boards = _boards_for(ruleset) if board is None else [make_board(board, None, ruleset)]
    trials = [(make_board(each, rules), seed) for each in boards for seed in range(games)]
    problems: dict[str, str] = {}
    offered: set[str] = set()
    for trial in trials:
        for problem in _problems_in(trial, offered):
            # Faults that differ only in their seats are one fault.
            problems.setdefault(re.sub(r"\d+", "", problem), f"{problem} (seed {trial[1]})")
        if problems:
            break
    for verb in () if problems else sorted(_new_verbs(trials) - offered):
        problems[verb] = (
            f"The verb {verb!r} was never offered in {len(trials)} games, so its power may be unable "
            "to fire. Check its hook and its condition, or if it is rare, give more `games`."
        )
    if not problems and in_new_process(_stored_games, trials) not in (None, _stored_games(trials)):
        problems[""] = "Its games differ in a new process. Do not iterate over sets of strings."
    if problems:
        names = ", ".join(plugin.name for plugin in ruleset.plugins)
        raise CheckError(names, list(problems.values())[:10])


def _boards_for(ruleset: Ruleset) -> Iterator[Board]:
    """The default board with each new part: a role takes a werewolf's or a villager's place."""
    for part in ruleset.parts[len(built_in_rules().parts) :]:
        if issubclass(part, Role):
            cards = list(make_board(DEFAULT_BOARD).cards)
            cards[cards.index("werewolf" if part.group == "wolf" else "villager")] = part.name
            yield make_board(cards, None, ruleset)
        else:
            setting = "talk_order" if issubclass(part, Talk) else "ballots"
            yield make_board(DEFAULT_BOARD, {setting: part.name}, ruleset)


def _new_verbs(trials: list[Trial]) -> set[str]:
    """The verbs of the plug-ins' roles and protocols that these boards use."""
    verbs = set()
    for board, _ in trials:
        used = {*board.cards, board.settings.talk_order, board.settings.ballots}
        verbs |= {
            verb.name for part in board.ruleset.parts if part.name in used for verb in part.verbs
        }
    return verbs - built_in_rules().verbs.keys()


def _problems_in(trial: Trial, offered: set[str]) -> Iterator[str]:
    try:
        game = _play(*trial, offered=offered)
        if game.events != _play(*trial, prompts=trial[1] < 2).events:
            raise _FaultError(
                "The same seed gave another game. Draw with table.draws alone, and keep state on "
                "self, never on the class or in a global."
            )
        _check_stored_forms(game)
        yield from leaks(*trial)
    except (_FaultError, PluginError) as fault:
        yield str(fault)
    except Exception as error:
        yield f"It raised {explain(error)}"


def _play(
    board: Board, seed: int, prompts: bool = False, offered: set[str] | None = None
) -> GameState:
    game, asked = new_game(board, seed), 0
    kinds = (RandomAgent, HeuristicAgent)
    agents = {seat: kinds[seed % 2].seeded(seat + seed) for seat in range(1, board.size + 1)}
    prompters = [Prompter(lang, PromptStyle(), board.ruleset) for lang in LANGUAGES if prompts]
    while not game.over:
        observation = game.observe(game.pending[0])
        if offered is not None:
            offered.update(action.action for action in observation.legal_actions)
        for prompter in prompters:
            prompter.messages(observation)
        game.act(observation.seat, agents[observation.seat].act(observation))
        asked = asked + 1 if game.round == observation.round else 0
        if asked > MAX_DECISIONS_A_ROUND:
            raise _FaultError(f"Round {game.round} had not ended after {asked - 1:,} decisions.")
    return game


def _check_stored_forms(game: GameState) -> None:
    played, ruleset = transcript_of(game), game.board.ruleset
    described = described_ruleset(describe(ruleset))
    stored = decode_game(encode_game(played), described)
    for language in LANGUAGES:
        for event, read in zip(played.events, stored.events, strict=True):
            if narrator(language, ruleset).line(event) != narrator(language, described).line(read):
                raise _FaultError(
                    f"The event {event.kind!r} reads differently once it is stored. Give it only "
                    "numbers, text and tuples of them, and no phrase() of its own."
                )
    record = to_record(played, "check", ["bot"] * game.board.size)
    judged, error = referee(parse_record(record, ruleset))
    if error or structs.replace(judged, rulings={}) != played:
        raise _FaultError(
            "Its record does not replay. If it asks a seat the same question twice in a round, "
            f"give each time another `turn`. {error or ''}"
        )


def _stored_games(trials: list[Trial]) -> list[bytes]:
    return [encode_game(transcript_of(_play(*trial))) for trial in trials]
