"""`werewolf play`."""

import secrets
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from werewolf_sim.base.errors import InputError, RunError
from werewolf_sim.cli import common
from werewolf_sim.cli.common import console, tell
from werewolf_sim.display.commands import command
from werewolf_sim.plugins.boards import DEFAULT_BOARD, BoardLike, make_board

if TYPE_CHECKING:
    from werewolf_sim.engine.game import GameState
    from werewolf_sim.experiment.casting import Casting
    from werewolf_sim.experiment.plan import Plan
    from werewolf_sim.web.host.people import Person


def play(
    board: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help=f"Or roles, as in werewolf=2,seer,villager=4. Default: {DEFAULT_BOARD}.",
        ),
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Default: a random one.")] = None,
    rule: common.Rules = None,
    wolves: Annotated[str | None, Option(metavar="AGENT", help="Who plays the wolves.")] = None,
    good: Annotated[str | None, Option(metavar="AGENT", help="Who plays the good side.")] = None,
    seat: common.Seats = None,
    model: common.Model = None,
    base_url: common.BaseUrl = None,
    api_key_env: common.KeyVariable = None,
    lang: common.Language = None,
    out: Annotated[Path | None, Option(metavar="RUN", help="Store the game here.")] = None,
    experiment: common.AgentsFrom = None,
    game: Annotated[
        int | None, Option(min=1, metavar="N", help="Play game N of --experiment.")
    ] = None,
    browser: Annotated[
        bool, Option("--browser", help="Let the human seats play in a web browser.")
    ] = False,
    allow_changes: common.AllowChanges = False,
    allow_unusable: common.AllowUnusable = False,
    plugin: common.Plugins = None,
) -> None:
    """Play one game, narrated as it happens.

    AGENT is random, heuristic (the default), bayes, llm, human, file.py:Class or
    package.module:Class. With --model and no AGENT, the model plays every seat. A game with a
    model or a person is always stored. --experiment also gives the default board and language.
    """
    from werewolf_sim.experiment.casting import Casting
    from werewolf_sim.experiment.file import load_experiment
    from werewolf_sim.experiment.plan import plan_of

    again: list[object] = [*sys.argv[1:]]  # The arguments that repeat this game.
    if game is None:
        casting = Casting(experiment, model, base_url, api_key_env, allow_unusable)
        default = "llm" if model and not (wolves or good or seat) else "heuristic"
        if seed is None:
            # A person could try every short seed until one fits what he has seen.
            bits = 62 if browser or "human" in f"{wolves} {good} {seat}".lower() else 30
            seed = common.stored_seed(out, default=secrets.randbits(bits))
            again += ["--seed", seed]
        plan = _table_plan(
            casting, board, rule, seed, wolves or default, good or default, seat, lang, plugin or []
        )
    else:
        others = (board, rule, wolves, good, seat, model, base_url, api_key_env, lang, plugin)
        if experiment is None or seed is not None or any(others):
            raise InputError("--game takes the whole game from --experiment. Give just those two.")
        plan = plan_of(load_experiment(experiment), allow_unusable)
        if game > plan.games:
            stored = common.stored_meta(out)
            if stored and game > stored.planned:
                raise InputError(
                    f"{out} has games 1 to {stored.planned}. Extend it with `werewolf run --games`, "
                    "or leave --out out."
                )
            plan = replace(plan, games=stored.planned if stored else game)
    people = sum(plan.roster[name].is_person for name in plan.schedule.fixture(game or 1).lineup)
    if browser and not people:
        raise InputError("--browser needs a person at the table. Add --seat 1=human.")
    if browser:
        _play_in_browser(plan, people, out, allow_changes)
    elif people > 1:
        raise InputError(
            "One terminal can keep one seat's secrets. Seat one human, with --seat N=human, "
            "or add --browser."
        )
    else:
        _narrate(plan, game or 1, out, allow_changes, again)


def _table_plan(
    casting: "Casting",
    board_name: str | None,
    rules: list[str] | None,
    seed: int,
    wolves: str,
    good: str,
    seats: list[str] | None,
    lang: str | None,
    plugins: list[Path],
) -> "Plan":
    from werewolf_sim.base.languages import parse_language
    from werewolf_sim.experiment.plan import Plan
    from werewolf_sim.experiment.roster import load_roster
    from werewolf_sim.experiment.schedule import Identities, identities_of, one_game
    from werewolf_sim.plugins.loading import load_ruleset

    source = casting.source
    cards: BoardLike = board_name or (source.made_boards[0] if source else DEFAULT_BOARD)
    ruleset = load_ruleset([*casting.plugins, *plugins])
    board = make_board(cards, common.pairs("--rule", "NAME=VALUE", rules), ruleset)
    language = parse_language(lang or (source.language if source else "en"))
    identities = identities_of(source) if source else Identities()
    if any(0 < len(given) < board.size for given in (identities.names, identities.personas)):
        raise InputError(f"The experiment has too few names or personas for {board.size} seats.")
    schedule = one_game(
        board,
        seed,
        casting.cast(wolves),
        casting.cast(good),
        casting.seats(common.pairs("--seat", "N=AGENT", seats), board.size),
        identities,
    )
    casting.check_flags_used()
    specs = {name: spec for name, spec in casting.specs.items() if name in schedule.matchups[0]}
    roster = load_roster(specs, language, [board])
    return Plan(schedule, roster, language, 1, casting.budget, plugins=[*casting.plugins, *plugins])


def _new_folder() -> Path:
    return Path("results", time.strftime("play-%Y%m%d-%H%M%S-") + secrets.token_hex(2))


def _play_in_browser(plan: "Plan", people: int, out: Path | None, allow_changes: bool) -> None:
    import webbrowser

    from werewolf_sim.base.threads import in_thread
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.experiment.spec import Hosting
    from werewolf_sim.runner.tournament import RunOptions, play_plan
    from werewolf_sim.web.host.venue import Address, Host

    folder = out or _new_folder()
    if _holds_a_game(folder):
        raise InputError(f"{folder} already holds a finished game. Choose another --out.")

    def announce(person: "Person", link: str) -> None:
        print(f"Seat {person.bookings[0].seat}: {link}", flush=True)
        if people == 1 and sys.stdout.isatty():
            in_thread(webbrowser.open, link)

    # One person alone keeps nobody waiting, so he has no deadlines.
    unhurried = (
        dict.fromkeys(("speech_seconds", "move_seconds", "night_seconds"), 0) if people == 1 else {}
    )
    venue = Host(
        plan,
        Hosting.model_validate({"which_were_models": False} | unhurried),
        Address(),
        announce,
        tell,
        lingers=True,
    )
    tell(f"If this is stopped, the same command with --out {folder} goes on from there.")
    with common.resumable(folder), ProgressBar(None) as bar:
        options = RunOptions(allow_changes=allow_changes, watch=bar.update, venue=venue)
        try:
            if why := play_plan(plan, folder, options):
                raise RunError(f"The game is unfinished: {why}.")
        except KeyboardInterrupt:
            if not _holds_a_game(folder):
                raise
    tell(f"Stored. To read it: {command('view', folder)}")


def _narrate(
    plan: "Plan", number: int, out: Path | None, allow_changes: bool, again: list[object]
) -> None:
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.display.resources import labels
    from werewolf_sim.display.transcript import TranscriptPrinter
    from werewolf_sim.engine.game import transcript_of
    from werewolf_sim.models.job_state import BUDGET_SPENT
    from werewolf_sim.runner.stalls import AgentError
    from werewolf_sim.runner.tournament import RunOptions, play_plan

    fixture = plan.schedule.fixture(number)
    players = [plan.roster[name] for name in fixture.lineup]
    person = next((s for s, player in enumerate(players, 1) if player.is_person), None)
    if out is None and (person or any(player.is_model for player in players)):
        out = _new_folder()
        again += ["--out", out]
    if person and out and _holds_a_game(out):
        raise InputError(f"{out} already holds a finished game. Choose another --out.")
    printer = TranscriptPrinter(
        console(), plan.language, fixture.board.ruleset, fixture.lineup, person
    )
    title = [fixture.board.name]
    if not person:  # The seed gives away the deal.
        title.append(labels(plan.language)["seed"].format(fixture.seed))

    def on_move(game: "GameState") -> None:
        if title:
            printer.title(title, transcript_of(game))
            title.clear()
        printer.catch_up(transcript_of(game))

    with ExitStack() as stack:
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        try:
            with ProgressBar(None) as bar:
                options = RunOptions(
                    allow_changes=allow_changes, watch=bar.update, on_move=on_move, only=number
                )
                if why := play_plan(plan, folder, options):
                    raise RunError(f"The game is unfinished: {why}.")
        except RunError as error:
            is_agents_fault = isinstance(error, AgentError)
            if person or (is_agents_fault and again == sys.argv[1:]):
                raise
            verb = "reproduce it" if is_agents_fault else "go on"
            verb += ", raise the budget and run" * (BUDGET_SPENT in str(error))
            raise RunError(f"{error}\nTo {verb}: {command(*again)}") from error
        except KeyboardInterrupt:
            tell("\nInterrupted." + ("" if person else f" To go on: {command(*again)}"))
            raise SystemExit(130) from None
    if out:
        tell(f"\nStored. To read it: {command('show', out, number)}")


def _holds_a_game(folder: Path) -> bool:
    from werewolf_sim.store.reader import Reader

    try:
        with Reader(folder) as run:
            return run.count("games") > 0
    except InputError:
        return False
