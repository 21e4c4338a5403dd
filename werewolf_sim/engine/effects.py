"""What is done to players in one night, and who dies of it."""

from werewolf_sim.engine.table import Wave


class Night:
    """Collects the night's effects as the roles wake. Nothing happens until dawn.

    `attacked` is the pack's victim, once it has chosen. A role may change it, or set it to None.
    """

    def __init__(self) -> None:
        self.attacked: int | None = None
        self._doomed: list[tuple[int, str]] = []
        self._protections: list[tuple[int, bool]] = []

    def protect(self, seat: int, *, only_alone: bool = False) -> None:
        """Shield a seat from the attack. With `only_alone`, a second protection cancels both."""
        self._protections.append((seat, only_alone))

    def doom(self, seat: int, cause: str) -> None:
        """Kill a seat, whatever protects it."""
        self._doomed.append((seat, cause))

    def dying(self) -> Wave:
        """Who dies at dawn, and of what, unless a role that wakes later changes it.

        Of a seat's several causes poison comes first, because it decides who may shoot. Then comes
        the latest other doom, and last the pack's attack.
        """
        shields = [only_alone for seat, only_alone in self._protections if seat == self.attacked]
        survives = len(shields) == 1 or (len(shields) > 1 and not any(shields))
        killed = {} if self.attacked is None or survives else {self.attacked: "kill"}
        poisoned = {seat: cause for seat, cause in self._doomed if cause == "poison"}
        return killed | dict(self._doomed) | poisoned
