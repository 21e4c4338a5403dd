"""An agent of your own, in its simplest form. `../own-agent.toml` enters it in a tournament."""

from collections import Counter

from werewolf_sim import Action, Agent, Observation


class Grudge(Agent):
    """Goes after whoever has voted against it most, unless it forgives them."""

    def __init__(self, forgiveness: float = 0.1) -> None:
        self.forgiveness = forgiveness

    def act(self, observation: Observation) -> Action:
        grudges = Counter(
            voter
            for event in observation.to_dict()["events"]
            if event["kind"] == "ballot" and event["phase"] == "day"
            for voter, target in event["votes"]
            if target == observation.seat
        )
        friends = (observation.seat, *observation.pack)
        aimed = [a for a in observation.legal_actions if a.target and a.target not in friends]

        if observation.question.kind == "speak":
            return Action("speak", text="I remember every vote.", claim="villager")
        if not aimed:
            return Action("pass")
        self.rng.shuffle(aimed)
        if self.rng.random() < self.forgiveness:
            return aimed[0]
        return max(aimed, key=lambda action: grudges[action.target])
