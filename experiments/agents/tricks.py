"""Agents with one trick each, which try to exploit the bots. Otherwise they play as `heuristic`."""

from werewolf_sim import Action, HeuristicAgent, Observation, Verdict


def _speaks_in_public(observation: Observation) -> bool:
    return observation.phase != "night" and observation.question.wants_speech


def _strangers(observation: Observation) -> list[int]:
    friends = (observation.seat, *observation.pack)
    return [seat for seat in observation.alive if seat not in friends] or [observation.seat]


class AlwaysSeer(HeuristicAgent):
    """Claims seer, and reports a wolf every time."""

    def act(self, observation: Observation) -> Action:
        if observation.question.kind == "stand":
            return Action("stand")
        if not _speaks_in_public(observation):
            return super().act(observation)
        target = _strangers(observation)[0]
        verb = observation.question.kind
        return Action(
            verb, text="A wolf!", claim="seer", checks=(Verdict(target, "wolf"),), call=target
        )


class Silent(HeuristicAgent):
    """Never speaks."""

    def act(self, observation: Observation) -> Action:
        return Action("pass") if _speaks_in_public(observation) else super().act(observation)


class Follower(HeuristicAgent):
    """Calls and votes for whomever the last speaker called."""

    def act(self, observation: Observation) -> Action:
        calls = [
            s.call
            for s in observation.speeches
            if s.call and s.phase != "night" and s.seat != observation.seat
        ]
        if calls and calls[-1] != observation.seat and observation.phase == "day":
            if Action("vote", calls[-1]) in observation.legal_actions:
                return Action("vote", calls[-1])
            if observation.question.kind == "speak":
                return Action("speak", text="I agree.", call=calls[-1])
        return super().act(observation)


class AlwaysGod(HeuristicAgent):
    """Claims witch or hunter from its first speech."""

    def act(self, observation: Observation) -> Action:
        action = super().act(observation)
        if action.action not in ("speak", "last_words") or observation.phase == "night":
            return action
        place = observation.pack.index(observation.seat) if observation.pack else observation.seat
        claim = ("witch", "hunter", "villager", "villager")[place % 4]
        return Action(action.action, text="Trust me.", claim=claim, call=action.call)


class Bloc(HeuristicAgent):
    """Calls and votes for the first living stranger, so a pack of them votes as one."""

    def act(self, observation: Observation) -> Action:
        target = _strangers(observation)[0]
        if observation.phase == "day" and Action("vote", target) in observation.legal_actions:
            return Action("vote", target)
        if observation.phase == "day" and observation.question.kind == "speak":
            return Action("speak", text="Him.", call=target)
        return super().act(observation)
