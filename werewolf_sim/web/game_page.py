"""One game as the data that its web page shows.

A view holds only what its reader may know, so a page for one seat can be sent on safely.
"""

from collections.abc import Iterator
from math import comb

from werewolf_sim.agents.bots.posterior import ENUMERATED_SETS, Posterior, fitted_weights
from werewolf_sim.analysis.answers import answers_in, judge_sees
from werewolf_sim.base.languages import LANGUAGES
from werewolf_sim.display.review import review_command, summary
from werewolf_sim.display.story import Step, statements_of, steps, words_of
from werewolf_sim.engine import events as ev
from werewolf_sim.models.client import stored_completion
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import Exchange
from werewolf_sim.studies.review.findings import review_file, stored_review
from werewolf_sim.web import server
from werewolf_sim.web.events import EventDrawer, Json, vocabulary

MODERATOR, PUBLIC = "moderator", "public"
# On a large board the posterior is sampled, which is too slow to do after every speech.
_SPEECHES_PER_SAMPLE = 12


class GamePage:
    """One stored game, finished or not. `folder` is how a command on the page names its run."""

    def __init__(self, run: Reader, number: int, folder: str) -> None:
        self._run, self._folder = run, folder
        self._row, self._transcript = run.game_so_far(number)
        numbers = self._transcript.decision_numbers()
        # Each call's outcome and purpose, by its decision. 0 is for calls that belong to none.
        self._calls: dict[int, list[Json]] = {}
        self._models: set[int] = set()
        for call in run.calls(number):
            own = self._calls.setdefault(numbers.get((call.seat, call.move), 0), [])
            own.append({"outcome": call.outcome, "purpose": call.purpose})
            self._models.add(call.seat)
        self._steps = list(steps(self._transcript, also=self._calls))
        self._drawn = list(self._draw())
        self._answers = _answers_by_event(run, number)

    @property
    def views(self) -> list[str]:
        return [MODERATOR, PUBLIC, *map(str, range(1, self._transcript.board.size + 1))]

    def view(self, name: str) -> Json:
        """`name` is "moderator", "public" or a seat's number."""
        row, game = self._row, self._transcript
        shown = {"game": row.game, "board": game.board.name, "size": game.board.size, "view": name}
        shown |= {"names": game.names, "personas": game.personas, "label": None, "agents": None}
        shown |= {"unfinished": not self._run.has_game(row.game)}
        pairs = zip(self._steps, self._drawn, strict=True)
        if name == MODERATOR:
            return (
                shown | self._secrets() | {"steps": [self._for_moderator(*pair) for pair in pairs]}
            )
        seat = int(name) if name.isdigit() else 0
        seen = ((step.seen_by(seat), drawn) for step, drawn in pairs)
        return shown | {
            "steps": [self._for_seat(step, drawn, seat) for step, drawn in seen if step]
        }

    def _draw(self) -> Iterator[Json]:
        game = self._transcript
        spectator = Posterior(game.board, fitted_weights())
        drawer, speeches = EventDrawer(spectator, game.names, game.sides), 0
        is_quick = comb(game.board.size, game.board.wolves) <= ENUMERATED_SETS
        for step in self._steps:
            if step.event is None:
                words = {language: words_of(step, game, language) for language in LANGUAGES}
                yield {"kind": "pass", "secret": True, "words": words}
                continue
            drawn = drawer.draw(step.event)
            if isinstance(step.event, ev.Speech) and not step.event.silent:
                drawn["statements"] = {
                    each: statements_of(step.event, game, each) for each in LANGUAGES
                }
                speeches += not drawn["secret"]
                if not drawn["secret"] and (is_quick or speeches % _SPEECHES_PER_SAMPLE == 1):
                    drawn["suspicion"] = [round(chance, 3) for chance in spectator.chances({})[1:]]
            yield drawn

    def _secrets(self) -> Json:
        run, number = self._run, self._row.game
        review = stored_review(review_file(run.folder, number), self._transcript)
        can_review = run.has_game(number) and bool(self._transcript.decisions)
        return {
            "label": self._row.label,
            "agents": [each.agent for each in self._row.seat_list()],
            "models": sorted(self._models),
            "other_calls": self._calls.get(0, []),
            "origin": run.meta.origin,
            "crash": run.meta.crashed == number and run.meta.stopped,
            "review": review
            and {each: summary(run, number, review, each, self._folder) for each in LANGUAGES},
            "review_command": can_review and review_command(run, self._folder, number),
        }

    def _for_moderator(self, step: Step, drawn: Json) -> Json:
        first = step.decisions[0] if step.decisions else None
        return drawn | {
            "id": step.number or f"p{first and first[0]}",
            "seen_by": step.event.audience if step.event else first and [first[1].seat],
            "thoughts": [
                thought | {"decision": number, "calls": self._calls.get(number, [])}
                for (number, _), thought in zip(step.decisions, _thoughts(step), strict=True)
            ],
            "answers": self._answers.get(step.number, []),
        }

    def _for_seat(self, step: Step, drawn: Json, seat: int) -> Json:
        """A judge may know every card, so the only answers here are the seat's own to probes."""
        answers = self._answers.get(step.number, [])
        own = [a | {"model": None} for a in answers if (a["kind"], a["seat"]) == ("probe", seat)]
        unmarked = {
            language: [[words, False, inferred] for words, _, inferred in statements]
            for language, statements in drawn.get("statements", {}).items()
        }
        shown = drawn | {"id": None, "thoughts": list(_thoughts(step)), "answers": own}
        return shown | ({"statements": unmarked} if unmarked else {})


def _thoughts(step: Step) -> Iterator[Json]:
    for _, made in step.decisions:
        action = made.action
        beliefs = [[belief.seat, belief.wolf] for belief in action.beliefs]
        yield {
            "seat": made.seat,
            "reasoning": action.reasoning,
            "beliefs": beliefs,
            "fallback": action.fallback,
        }


def _answers_by_event(run: Reader, number: int) -> dict[int | None, list[Json]]:
    found: dict[int | None, list[Json]] = {}
    for own in answers_in(run, number):
        study = {key: own.study.experiment[key] for key in ("name", "kind")}
        study["sees"] = judge_sees(own.study) or False
        form = own.study.experiment["answer"]
        for answer, fields in own.answers:
            typed = fields and [[name, form[name]["type"], fields[name]] for name in form]
            shown = {"model": answer.author, "seat": answer.seat, "fields": typed}
            found.setdefault(answer.event, []).append(study | shown)
    return found


def call_json(exchange: Exchange) -> Json:
    row, said = exchange.row, stored_completion(exchange)
    return {
        "outcome": row.outcome,
        "purpose": row.purpose,
        "seat": row.seat,
        "messages": exchange.messages,
        "text": said.text,
        "thinking": said.thinking,
        "reply": exchange.reply,
    }


def viewer_page(run: Reader, boot: Json) -> str:
    given = {"language": run.meta.language, "title": run.name} | boot
    scripts = (
        "dom.js",
        "parts.js",
        "calls.js",
        "charts.js",
        "game.js",
        "list.js",
        "quiz.js",
        "main.js",
    )
    return server.page(
        given | {"vocabulary": vocabulary(run.meta.ruleset)}, scripts, ("parts.css", "viewer.css")
    )


def standalone(run: Reader, number: int, language: str, seat: int | None) -> str:
    """One game as a file. With `seat` it holds that seat's view and nothing else."""
    game = GamePage(run, number, run.name)
    views = {name: game.view(name) for name in ([str(seat)] if seat else game.views)}
    # To save space, a step that a seat shares with the public view is stored as its index there.
    for view in (views[name] for name in game.views[2:] if not seat):
        public = enumerate(views[PUBLIC]["steps"])
        for index, step in enumerate(view["steps"]):
            if not step["secret"] and (same := next(public))[1] == step:
                view["steps"][index] = same[0]
    lines: dict[str, int] = {}

    def line_indices(text: object) -> list[int]:
        """Prompts repeat each other, so each distinct line is stored once."""
        return [lines.setdefault(line, len(lines)) for line in str(text).split("\n")]

    exchanges: dict[int, list[Json]] = {}
    for decision, exchange in () if seat else run.exchanges_by_decision(number):
        messages = [m | {"content": line_indices(m["content"])} for m in exchange.messages]
        exchanges.setdefault(decision, []).append(call_json(exchange) | {"messages": messages})
    file = {"game": number, "views": views, "exchanges": exchanges, "lines": list(lines)}
    return viewer_page(run, {"language": language, "file": file})
