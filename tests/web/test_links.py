"""Every link of the report lists just the games that its number rests on."""

import pytest
from support.internals import Reader, Search, make_report, report_tables

from werewolf_sim import Action, RandomAgent, run_experiment


class Faulty(RandomAgent):
    def act(self, observation):
        fails = self.rng.random() < 0.02
        return Action("pass", fallback="malformed") if fails else super().act(observation)


AGENTS = {"faulty": {"type": Faulty}, "heuristic": "heuristic", "random": "random"}
DRAWS = {"rules": {"max_rounds": 2}}
DESIGNS = {
    "sides with draws": DRAWS | {"games": 50},
    "stopped early": {
        "games": 2000,
        "stop": "decided",
        "agents": {a: a for a in ("heuristic", "random")},
    },
    "seat": {"design": "seat", "background": "heuristic"},
    "each role": DRAWS | {"design": "seat", "background": "heuristic", "each_role": True},
    "roles": {"design": "roles", "lineup": {"wolves": "heuristic", "others": ["faulty", "random"]}},
    "mixed with lovers": {"design": "mixed", "board": "lovers-12", "games": 15},
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.slow
def test_every_link(design):
    keys = {"board": "quick-6", "games": 40, "agents": AGENTS} | DESIGNS[design]
    played = run_experiment(keys, "run", workers=1, progress=False)
    checked = 0
    with Reader("run") as run:
        report = make_report([run])

        def listed(filters):
            return {
                game["game"]: game["deal"] for game in Search(run, filters).page(0, 10**6)["games"]
            }

        for table in report_tables(report).values():
            for row, links in zip(table.rows, table.games, strict=bool(table.games)):
                cells = zip(table.header[table.labels :], row[table.labels :], links, strict=True)
                for title, cell, filters in (each for each in cells if each[2]):
                    if title == "Games":
                        assert len(listed(filters)) == int(cell.split()[0]), (table.name, row)
                    elif table.name == "matchups" and cell:
                        assert f"of {len(listed(filters))}" in cell
                    elif title == "Deals" and design != "seat":
                        assert len(set(listed(filters).values())) == int(cell), (table.name, row)
                    elif title == "Fallbacks":
                        assert bool(listed(filters)) == (
                            filters["agent"] == "faulty" and cell != "0.0%"
                        )
                    else:
                        continue
                    checked += 1
        behaviour = report_tables(report)["behaviour"]
        for row, (filters, _) in zip(report.behaviour.itertuples(), behaviour.games, strict=True):
            if row.role.startswith("all"):
                assert len(set(listed(filters).values())) == row.deals, row
    assert checked > 20
    assert design != "stopped early" or len(played.games) > report.games
