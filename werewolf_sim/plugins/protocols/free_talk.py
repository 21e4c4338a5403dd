"""A discussion with no rounds and no fixed order."""

from itertools import count

from werewolf_sim.plugins import Script, Table, Talk, Wave, give_turns


class FreeTalk(Talk):
    """Each speaker is drawn from those who have turns left. A record's own order overrules the draw."""

    name = "free"
    words = {
        "en": {
            "rule": "Each living player has {{ rules.discussion_rounds }} "
            '{{ "turn" if rules.discussion_rounds == 1 else "turns" }} to speak, in no fixed order.'
        },
        "zh": {"rule": "每名存活玩家有{{ rules.discussion_rounds }}次发言机会，顺序不固定。"},
    }

    def discuss(self, table: Table, night: Wave) -> Script[None]:
        turns_left = {
            s: table.settings.discussion_rounds for s in table.alive if s not in table.silenced
        }
        for turn in count(1):
            waiting = [seat for seat in table.alive if turns_left.get(seat)]
            if not waiting:
                return
            seat = table.draws.next_speaker(table.round, turn, waiting)
            finished = yield from give_turns(table, (seat,), turn=turn, announce=False)
            turns_left[seat] = 0 if finished else turns_left[seat] - 1
