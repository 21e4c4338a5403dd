"""Each agent's skill in each role, allowing for who held every other seat.

log-odds(wolves win) = the board's bias + the skills in the wolves' seats - the skills in the other
seats. A normal prior shrinks a skill that few games bear on. Only differences within a role have a
meaning, so a rating is the distance from the background, or else from the mean agent in that role.
"""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

from werewolf_sim.analysis.intervals import Floats, holm, t_p_value, t_quantile
from werewolf_sim.analysis.ratings import ELO, Identified
from werewolf_sim.analysis.sample import Played

COLUMNS = "agent role games rating low high identified rate expected expected_low expected_high"
DIFFERENCES = "agent other role difference low high p p_holm distinct"
_SKILL_SPREAD, _BIAS_SPREAD = 1.0, 3.0  # The priors' standard deviations, in log-odds.
# With this many wins and losses, the variance between deals can be trusted by itself.
_ENOUGH_RESULTS = 20
Holder = tuple[str, str]  # An agent and a role.
Table = tuple[str | None, tuple[str, ...]]  # A board's label and its cards.


class RoleRatings:
    """Collects the games that one of the two sides won, and fits them all at once."""

    def __init__(self, background: str | None) -> None:
        self._background = background
        self._columns: dict[Holder | Table, int] = {}
        self._signs: dict[str, int] = {}  # It is 1 for a role on the wolves' side, and else -1.
        self._tables: Counter[Table] = Counter()
        self._games: Counter[Holder] = Counter()
        self._wins: Counter[Holder] = Counter()
        self._entries, self._values, self._ends = array("i"), array("b"), array("i", [0])
        self._deal, self._won = array("q"), array("b")

    def add(self, games: Sequence[Played]) -> None:
        for game in games:
            if not game.is_rated:
                continue
            seats = Counter((seat.agent, seat.role) for seat in game.seats)
            table = game.board, tuple(sorted(seat.role for seat in game.seats))
            self._tables[table] += 1
            self._enter(table, 1)
            is_alone = game.is_background_alone
            for (agent, role), count in seats.items():
                sign = self._signs.setdefault(role, 1 if role in game.wolf_team else -1)
                self._enter((agent, role), sign * count)
                # The background's own record is that of the games in which it held every seat.
                if is_alone or agent != self._background:
                    self._games[agent, role] += 1
                    self._wins[agent, role] += (game.row.winner == "wolves") == (sign > 0)
            self._ends.append(len(self._entries))
            self._deal.append(game.row.deal_key)
            self._won.append(game.row.winner == "wolves")

    def _enter(self, key: Holder | Table, value: int) -> None:
        self._entries.append(self._columns.setdefault(key, len(self._columns)))
        self._values.append(value)

    def fit(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The ratings with each role's best first, and the differences between them."""
        rows, pairs = list[tuple[Any, ...]](), list[tuple[Any, ...]]()
        if self._won:
            design = sparse.csr_array((self._values, self._entries, self._ends), dtype=float)
            spreads = [
                _BIAS_SPREAD if key in self._tables else _SKILL_SPREAD for key in self._columns
            ]
            fit = _Fit(design, np.array(self._won, float), np.array(self._deal), np.array(spreads))
            roles = {role: self._role(fit, role) for role in self._signs}
            for role, own in roles.items():
                rows += self._rows(fit, role, own, self._usual_table(fit, role, roles))
                pairs += own.differences(fit, role)
        ratings = pd.DataFrame(rows, columns=COLUMNS.split()).astype({"identified": bool})
        corrected = holm([pair[-1] for pair in pairs])
        gaps = [(*pair, p, p < 0.05) for pair, p in zip(pairs, corrected, strict=True)]
        return (
            ratings.sort_values(["rating", "rate"], ascending=False, kind="stable"),
            pd.DataFrame(gaps, columns=DIFFERENCES.split()),
        )

    def _role(self, fit: "_Fit", role: str) -> "_Role":
        holders = [key[0] for key in self._columns if key[1] == role and key[0] is not None]
        skills = {agent: fit.unit(self._columns[agent, role]) for agent in holders}
        peers = [holders[n] for n in fit.largest_comparable_group(list(skills.values()))]
        results = [(self._wins[agent, role], self._games[agent, role]) for agent in peers]
        is_thick = all(min(wins, games - wins) >= _ENOUGH_RESULTS for wins, games in results)
        return _Role(skills, peers if len(peers) > 1 else [], self._background, is_thick)

    def _usual_table(self, fit: "_Fit", role: str, roles: dict[str, "_Role"]) -> Floats:
        """The wolves' log-odds with the reference in every seat, over the boards that have this role."""
        games = {table: count for table, count in self._tables.items() if role in table[1]}
        odds = (
            fit.unit(self._columns[table])
            + sum(self._signs[card] * roles[card].reference for card in table[1])
            for table in games
        )
        return np.asarray(np.average(list(odds), axis=0, weights=list(games.values())))

    def _rows(
        self, fit: "_Fit", role: str, own: "_Role", usual: Floats
    ) -> Iterator[tuple[Any, ...]]:
        for agent, skill in own.skills.items():
            if games := self._games[agent, role]:
                lead, is_rated = skill - own.reference, agent in own.peers
                rating = fit.estimate(lead, own.is_thick) if is_rated else [nan] * 3
                odds = self._signs[role] * usual + lead
                is_known = is_rated and fit.identifies(odds)
                expected = (
                    special.expit(fit.estimate(odds, own.is_thick)) if is_known else [nan] * 3
                )
                rate = self._wins[agent, role] / games
                yield agent, role, games, *(ELO * x for x in rating), is_rated, rate, *expected


class _Role:
    """The holders of one role, as contrasts. `peers` are those whom the games can compare."""

    def __init__(
        self, skills: dict[str, Floats], peers: list[str], background: str | None, is_thick: bool
    ) -> None:
        self.skills, self.peers, self.is_thick = skills, peers, is_thick
        usual = [background] if background and background in peers else peers or list(skills)
        self.reference: Floats = np.mean([skills[agent] for agent in usual], axis=0)

    def differences(self, fit: "_Fit", role: str) -> Iterator[tuple[Any, ...]]:
        for agent, other in combinations(self.peers, 2):
            gap = self.skills[agent] - self.skills[other]
            interval = (ELO * x for x in fit.estimate(gap, self.is_thick))
            yield agent, other, role, *interval, fit.p_value(gap, self.is_thick)


class _Fit(Identified):
    """A logistic regression with a normal prior on each weight."""

    def __init__(self, x: sparse.csr_array, won: Floats, deal_key: Floats, spreads: Floats) -> None:
        super().__init__((x.T @ x).toarray())
        prior, self._weights = np.diag(spreads**-2), np.zeros(len(spreads))
        for _ in range(200):
            chance = special.expit(x @ self._weights)
            information = (x.T @ (x * (chance * (1 - chance))[:, None])).toarray()
            self._model = np.linalg.inv(information + prior)
            step = self._model @ (x.T @ (won - chance) - prior @ self._weights)
            self._weights += step / max(1, np.abs(x @ step).max() / 2)
            if np.abs(step).max() < 1e-8:
                break
        deal = np.unique(deal_key, return_inverse=True)[1]
        self._deals = int(deal.max()) + 1
        scores = sparse.csr_array((won - chance, (deal, np.arange(len(won))))) @ x
        # Residuals are too small by the share of the games that the weights have used up.
        inflation = self._deals / max(1, self._deals - 1) * len(won) / max(1, len(won) - self.rank)
        between = inflation * (scores.T @ scores).toarray()
        self._sandwich = self._model @ (between + prior) @ self._model

    def estimate(self, contrast: Floats, is_thick: bool) -> list[float]:
        value = float(contrast @ self._weights)
        reach = float(t_quantile(self._deals - 1)) * self._error(contrast, is_thick)
        return [value, value - reach, value + reach]

    def p_value(self, contrast: Floats, is_thick: bool) -> float:
        t = float(contrast @ self._weights) / self._error(contrast, is_thick)
        return t_p_value(t, self._deals - 1)

    def _error(self, contrast: Floats, is_thick: bool) -> float:
        """The standard error by deal, which gains from pairing. On thin data the model's is its floor."""
        used = np.flatnonzero(contrast)
        by_deal, by_model = (
            contrast[used] @ each[np.ix_(used, used)] @ contrast[used]
            for each in (self._sandwich, self._model)
        )
        return float(np.sqrt(by_deal if is_thick else max(by_deal, by_model)))


def tells_roles_apart(ratings: pd.DataFrame, sides: Mapping[str, str]) -> bool:
    """Whether the ratings say more than those by side, as they do not where one agent plays a whole side."""
    roles: dict[str, set[str]] = defaultdict(set)
    for role in ratings["role"]:
        roles[sides[role]].add(role)
    return any(len(roles[sides[role]]) > 1 for role in ratings[ratings["identified"]]["role"])
