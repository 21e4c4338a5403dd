"""Finding a run's games by who played them, how they ended and what was said."""

import re
import time
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import pairwise, repeat

from werewolf_sim.analysis import bases
from werewolf_sim.analysis.factors import levels_of
from werewolf_sim.base.spelling import whole_number
from werewolf_sim.engine.events import Speech
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.rows import GameRow, Seat
from werewolf_sim.web.events import Json

_LONGEST_PHRASE, _AROUND_A_HIT, _SECONDS_OF_COUNTING = 200, 70, 1.5
_SEAT_FILTERS = ("role", "side", "outcome", "seat", "name", "persona", "opponent")
_QUOTES = ("'‘’‚′`´", '"“”„″「」『』«»')
_ALIKE = (*_QUOTES, ",、", ".。", "-‐‑–—−", "[【", "]】")
_SPACE_FREE = r"[^\w\s]|[\u3400-\u9fff]"
_TO_FULL_WIDTH = 0xFEE0  # The offset from an ASCII character to its full-width form.


class Search:
    """A search of one run. One seat must fit all the filters, and its speeches are searched."""

    def __init__(self, run: Reader, filters: Mapping[str, str]) -> None:
        self._run, self._filters = run, {key: value for key, value in filters.items() if value}
        self._wolf_team = run.meta.ruleset.wolf_team
        # Several agents are joined by tabs, which a name cannot contain.
        self._agents = set(filters["agent"].split("\t")) if filters.get("agent") else None
        if factor := filters.get("factor"):
            levels = filters.get("level", "").split("\t")
            grid = {
                name for name, own in levels_of([run.meta]).items() if own.get(factor) in levels
            }
            self._agents = grid & (self._agents or grid)
        phrase = filters.get("q", "").strip()[:_LONGEST_PHRASE]
        phrase = _without_quotes(phrase)
        self._said = re.compile(_pattern(phrase), re.IGNORECASE) if phrase else None
        # The stored talk is case-folded, so the same phrase needs a second pattern there.
        self._in_talk = re.compile(_pattern(phrase.casefold()))
        self._behind: dict[int, set[int]] | None = None
        # Only a finished game's counts say which seat had the fallbacks.
        has_seat = self._agents is not None or not self._filters.keys().isdisjoint(_SEAT_FILTERS)
        counted = {"count": "fallbacks"} if has_seat and "fallbacks" in self._filters else {}
        if counted or not bases.KEYS.isdisjoint(self._filters):
            self._behind = bases.seats_behind(run, counted | self._filters)
        self._deal = (
            whole_number("deal", filters["deal"], 1, 2**62) if filters.get("deal") else None
        )

    def page(self, after: int, size: int) -> Json:
        """The first `size` games beyond `after`, and how many match in all.

        Counting ends when it has taken too long, and the count is then not `exact`.
        """
        games: list[Json] = []
        count, more, deadline = 0, False, time.monotonic() + _SECONDS_OF_COUNTING
        # With no phrase the talk is not read, and the empty pattern matches every game.
        rows = (
            self._run.summaries_with_talk()
            if self._said
            else zip(self._run.summaries(), repeat(""))
        )
        for row, talk in rows:
            if more and not self._filters:
                count = self._run.count("games")
                break
            if more and self._behind is None and time.monotonic() > deadline:
                return {"games": games, "more": True, "count": count, "exact": False}
            if not self._in_talk.search(talk) or not (seats := self._seats(row)):
                continue
            listed = row.game > after and len(games) < size
            # The transcript is read only to show a hit, or to learn who said it.
            must_read = self._said and (listed or len(seats) < len(row.seat_list()))
            hits = list(self._hits(row, seats)) if must_read else None
            if hits != []:
                count, more = count + 1, row.game > after and not listed
                if listed:
                    games.append(_listed(row) | {"hits": hits})
        return {"games": games, "more": more, "count": count, "exact": True}

    def unfinished(self, size: int) -> list[Json]:
        if self._said:  # Only finished games' speeches are searched.
            return []
        rows = [row for row in self._run.games_under_way() if self._seats(row)]
        rows.sort(key=lambda row: row.game != self._run.meta.crashed)
        return [
            _listed(row) | {"crashed": row.game == self._run.meta.crashed} for row in rows[:size]
        ]

    def _seats(self, row: GameRow) -> set[int]:
        """The seats that match the filters. There are none if the game itself does not match."""
        wanted = self._filters
        of_game = {
            "winner": row.winner,
            "board": "board" in wanted and self._run.meta.label_of(row.game),
        }
        if any(wanted.get(key, value) != value for key, value in of_game.items()):
            return set()
        if self._deal not in (None, row.deal) or ("fallbacks" in wanted and not row.fallbacks):
            return set()
        seats = row.seat_list()
        numbers = set(range(1, len(seats) + 1))
        if self._behind is not None:
            numbers = self._behind.get(row.game, set())
        if self._agents is None and wanted.keys().isdisjoint(_SEAT_FILTERS):
            return numbers
        return {number for number in numbers if self._fits(number, seats[number - 1], seats, row)}

    def _fits(self, number: int, seat: Seat, table: list[Seat], row: GameRow) -> bool:
        wanted, is_wolf = self._filters, seat.role in self._wolf_team
        outcome = row.winner and ("won" if row.winner == seat.side else "lost")
        facts = {"role": seat.role, "side": seat.side, "outcome": outcome, "seat": str(number)}
        facts |= {"name": seat.name, "persona": seat.persona}
        rivals = (other.agent for other in table if (other.role in self._wolf_team) != is_wolf)
        return (
            (self._agents is None or seat.agent in self._agents)
            and all(wanted.get(key, value) == value for key, value in facts.items())
            and ("opponent" not in wanted or wanted["opponent"] in rivals)
        )

    def _hits(self, row: GameRow, seats: set[int]) -> Iterator[Json]:
        assert self._said is not None
        for number, event in enumerate(self._run.transcript(row.game).events, 1):
            if (
                isinstance(event, Speech)
                and event.seat in seats
                and self._in_talk.search(event.text.casefold())
            ):
                text, found = event.text, self._said.search(event.text)
                start, end = found.span() if found else (0, 0)
                before = "…" * (start > _AROUND_A_HIT) + text[max(0, start - _AROUND_A_HIT) : start]
                rest = text[end : end + _AROUND_A_HIT] + "…" * (len(text) > end + _AROUND_A_HIT)
                yield {
                    "id": number,
                    "seat": event.seat,
                    "span": [start, end],
                    "parts": [before, text[start:end], rest],
                }


def _listed(row: GameRow) -> Json:
    seats = [[seat.agent, seat.role] for seat in row.seat_list()]
    fields = ("game", "deal", "label", "winner", "rounds", "fallbacks")
    return {name: getattr(row, name) for name in fields} | {"seats": seats}


def _without_quotes(phrase: str) -> str:
    ends = {_narrow(char) for char in phrase[:1] + phrase[-1:]}
    is_quoted = len(phrase) > 2 and any(ends <= set(quotes) for quotes in _QUOTES)
    return phrase[1:-1].strip() if is_quoted else phrase


def _pattern(phrase: str) -> str:
    """Each character also matches its other width, and each quote or dash its other shapes."""

    def of_character(char: str) -> str:
        plain = _narrow(char)
        shapes = {char, *next((own for own in _ALIKE if plain in own), plain)}
        shapes |= {chr(ord(each) + _TO_FULL_WIDTH) for each in shapes if "!" <= each <= "~"}
        return f"[{re.escape(''.join(sorted(shapes)))}]"

    # Chinese is written with or without spaces, so one beside it or any punctuation is optional.
    tokens = re.findall(r"\s+|.", re.sub(rf"\s*({_SPACE_FREE})\s*", r"\1", phrase))
    parts = [r"\s+" if token.isspace() else of_character(token) for token in tokens]
    is_word = [not re.match(_SPACE_FREE, token) for token in tokens]
    gaps = ["" if one and other else r"\s*" for one, other in pairwise(is_word)]
    return "".join(part + gap for part, gap in zip(parts, [*gaps, ""], strict=False))


def _narrow(char: str) -> str:
    plain = unicodedata.normalize("NFKC", char)
    return plain if len(plain) == 1 else char
