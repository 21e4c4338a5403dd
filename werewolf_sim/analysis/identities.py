"""Win and exile rates by the name or the persona that a seat was given."""

from collections import defaultdict

import pandas as pd

from werewolf_sim.analysis.intervals import Paired, Rates, holm

_MEASURES = {"won": "", "exiled": "exile_"}  # Each count, and the prefix of its columns.


class ByIdentity:
    """Rates by "name" or by "persona". Every seat counts, whichever agent held it."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._rates = Rates([key], {name: (name, "one") for name in _MEASURES})
        self._gaps: dict[tuple[str, str], Paired] = defaultdict(Paired)

    def add(self, seats: pd.DataFrame) -> None:
        seats = seats.dropna(subset=[self._key])
        if seats.empty:
            return
        self._rates.add(seats)
        outcomes = seats[list(_MEASURES)].astype(float)
        # Identities are assigned at random, so with no bias each one's expected gap is 0.
        gaps = outcomes - outcomes.groupby(seats["game"]).transform("mean")
        by_deal = gaps.groupby([seats[self._key], seats["deal_key"]]).mean()
        for label, own in by_deal.groupby(level=0):
            for name in _MEASURES:
                self._gaps[str(label), name].add(own[name].to_numpy())

    def table(self) -> pd.DataFrame:
        """Each p-value is for no difference from the table's mean, corrected over the whole table."""
        corrected = dict(
            zip(self._gaps, holm([g.p_value() for g in self._gaps.values()]), strict=True)
        )
        table = self._rates.table("won")[[self._key, "games", "deals"]]
        for name, prefix in _MEASURES.items():
            own = self._rates.table(name)[["rate", "low", "high"]]
            own["p_holm"] = [corrected[label, name] for label in table[self._key]]
            table = table.join(own.add_prefix(prefix))
        return table
