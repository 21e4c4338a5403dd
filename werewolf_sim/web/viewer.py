"""The viewer's routes: loopback only, read-only, and a fresh look at the run for each request."""

from collections.abc import Callable, Mapping
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from werewolf_sim.base.errors import InputError
from werewolf_sim.base.spelling import one_of, whole_number
from werewolf_sim.store.reader import Reader
from werewolf_sim.studies.quiz.sheet import read_sheet, stored_quizzes
from werewolf_sim.web.events import Json
from werewolf_sim.web.game_page import MODERATOR, GamePage, call_json, viewer_page
from werewolf_sim.web.search import Search
from werewolf_sim.web.server import Site, html_response, json_response

DEFAULT_PORT = 8765
_PAGE_OF_GAMES, _PAGE_OF_HITS, _MOST_LISTED = 50, 20, 100_000
_MOST_POSITIONS = 2000
Query = Mapping[str, str]


def open_server(folder: Path, port: int | None) -> Site:
    with Reader(folder) as run:
        folder = run.folder

    def route(path: str, answer: Callable[[Reader, Query], object]) -> Route:
        def respond(request: Request) -> Response:
            try:
                with Reader(folder) as run:
                    value = answer(run, request.query_params)
            except InputError as error:
                return json_response({"error": str(error)}, 404)
            return html_response(value) if isinstance(value, str) else json_response(value)

        return Route(path, respond)

    answers: dict[str, Callable[[Reader, Query], object]] = {
        "/": lambda run, _: viewer_page(run, {}),
        "/report": _report,
        "/data/run": _run,
        "/data/games": _games,
        "/data/game": _game,
        "/data/quiz": _quiz,
        "/data/exchanges": _exchanges,
    }
    return Site([route(*pair) for pair in answers.items()], port, DEFAULT_PORT)


def _number(query: Query, name: str, default: int = 0, highest: int = 2**62) -> int:
    return whole_number(name, query.get(name, default), 0, highest)


def _report(run: Reader, _: Query) -> str:
    from werewolf_sim.analysis.report import make_report
    from werewolf_sim.display.html_report import report_html

    return report_html(make_report([run]), [run], linked=True)


def _run(run: Reader, _: Query) -> Json:
    """The page asks for this every few seconds, and reloads the rest only if it has changed."""
    roles = dict.fromkeys(role for board in run.meta.boards for role in board.cards)
    stored, (calls, cost, unpriced) = run.count("games"), run.spending()
    return {
        "stored": stored,
        "planned": stored + run.unfinished(),
        "state": run.state(),
        "reason": run.meta.stopped,
        "calls": calls,
        "cost": cost,
        "unpriced": unpriced,
        # The page never shows this. It makes the answer change when a game under way does.
        "progress": run.size_of_games_under_way(),
        "agents": list(run.meta.agents),
        "background": run.meta.background,
        "roles": list(roles),
        "quizzes": list(stored_quizzes(run.folder)),
    }


def _games(run: Reader, query: Query) -> Json:
    search = Search(run, {key: query[key] for key in query.keys() - {"after", "pages"}})
    usual = _PAGE_OF_HITS if query.get("q") else _PAGE_OF_GAMES
    size = usual * max(1, _number(query, "pages", 1, _MOST_LISTED // _PAGE_OF_GAMES))
    return search.page(_number(query, "after"), size) | {"unfinished": search.unfinished(size)}


def _game(run: Reader, query: Query) -> Json:
    game = GamePage(run, _number(query, "game"), str(run.folder))
    return game.view(one_of("view", query.get("view", MODERATOR), game.views))


def _quiz(run: Reader, query: Query) -> Json:
    """One position with its answers, or else a list of positions without the answers' words."""
    files = stored_quizzes(run.folder)
    sheet = read_sheet(files[one_of("quiz", query.get("name", ""), files)])
    if "position" in query:
        number = _number(query, "position", highest=len(sheet.positions) - 1)
        return sheet.positions[number].shown(number)
    positions = [each.shown(number) for number, each in enumerate(sheet.positions)]
    only = query.get("only") and one_of("filter", query["only"], ("disagree", "missed"))
    chosen = [each for each in positions if not only or each[only]]
    for answer in (answer for each in chosen for answer in each["answers"]):
        answer |= {"reasoning": "", "text": answer["text"][:1]}
    return {"headline": sheet.headline, "count": len(chosen), "positions": chosen[:_MOST_POSITIONS]}


def _exchanges(run: Reader, query: Query) -> list[Json]:
    return list(
        map(call_json, run.exchanges_of(_number(query, "game"), _number(query, "decision")))
    )
