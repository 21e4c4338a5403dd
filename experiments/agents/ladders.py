"""Copies of `heuristic` that are worse by a known amount, to test a measure of play."""

from werewolf_sim import Action, HeuristicAgent


class _Rung(HeuristicAgent):
    def __init__(self, share):
        """`share` is how often it errs."""
        super().__init__()
        self.share = share

    def errs(self, view, kind):
        return (view.question.kind, view.phase) == (kind, "day") and self.rng.random() < self.share


class VotesWorse(_Rung):
    """Casts some of its exile votes at random."""

    def act(self, view):
        action = super().act(view)
        votes = [vote for vote in view.legal_actions if vote.target not in (None, view.seat)]
        return self.rng.choice(votes) if votes and self.errs(view, "vote") else action


class SpeaksWorse(_Rung):
    """In place of some of its day speeches, it accuses a player at random."""

    def act(self, view):
        action = super().act(view)
        if action.action != "speak" or not self.errs(view, "speak"):
            return action
        seat = self.rng.choice([seat for seat in view.alive if seat != view.seat])
        return Action("speak", text=f"Player {seat} is a wolf.")
