"""A role that looks back: the avenger strikes at someone who voted to exile a good player."""

from werewolf_sim.plugins import Event, Role, Verb


class Struck(Event, tag="strike"):
    seat: int
    target: int


class Avenger(Role):
    name = "avenger"
    wakes = 70
    verbs = (
        Verb("strike", "the avenger strikes once, after a good player's exile", intent="harm"),
    )
    events = (Struck,)
    words = {
        "en": {
            "name": "avenger",
            "rule": "Once, in the night after a good player is exiled, the avenger may kill one of "
            "those who voted for that exile.",
            "questions": {"strike": "Choose whom to strike tonight."},
            "events": {"strike": "{seat} strikes {target}."},
            "deaths": {"vengeance": "{seat} dies by the avenger's hand."},
            "causes": {"vengeance": "avenged"},
        }
    }

    has_struck = False

    def at_night(self, table, night):
        exiled = table.exiled.get(table.round - 1)
        if self.has_struck or exiled is None or table.group_of(exiled) == "wolf":
            return
        voters = [voter for voter, target in table.ballots()[-1].votes if target == exiled]
        others = [seat for seat in table.living(voters) if seat != self.seat]
        if target := (yield from self.choose(table, "strike", others)):
            self.has_struck = True
            night.doom(target, "vengeance")
            table.tell(Struck(table.round, (self.seat,), self.seat, target))
