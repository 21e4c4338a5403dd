"""The game as users see it: set up from names and files, and shown in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike

from werewolf_sim.base.errors import InputError
from werewolf_sim.engine.draws import Draws
from werewolf_sim.engine.game import GameState, checked_seed, transcript_of
from werewolf_sim.engine.names import checked_names, checked_personas, introduction
from werewolf_sim.plugins.boards import DEFAULT_BOARD, BoardLike, checked_deal, make_board
from werewolf_sim.plugins.loading import load_ruleset


class Game(GameState):
    """One game: a function of its board, rules, seed and the actions taken.

    `board` is a name, role counts or a list of roles. `deal` fixes each seat's role. `plugins`
    are files with roles or protocols of your own. `names` and `personas` have one for each seat.

    `pending` holds the seats being asked now, who may answer in any order. This object is the
    moderator's and knows every secret: hand an agent only what `observe` returns.
    """

    def __init__(
        self,
        board: BoardLike | None = None,
        seed: int = 0,
        rules: Mapping[str, object] | None = None,
        deal: Sequence[str] | None = None,
        *,
        plugins: Iterable[str | PathLike[str]] = (),
        names: Sequence[str] = (),
        personas: Sequence[str] = (),
    ) -> None:
        ruleset = load_ruleset(plugins) if plugins else None
        made = make_board((deal or DEFAULT_BOARD) if board is None else board, rules, ruleset)
        draws = Draws(checked_seed(seed))
        roles = draws.deal(made.cards) if deal is None else checked_deal(deal, made)
        given = checked_names(names, made.ruleset), checked_personas(personas)
        if any(len(each) not in (0, made.size) for each in given):
            raise InputError(f"names and personas each take one for each of {made.size} seats.")
        super().__init__(made, roles, draws, introduction(*given))

    def _repr_html_(self) -> str:
        from werewolf_sim.display.notebook import game_html

        return game_html(transcript_of(self))


def as_game(state: GameState) -> Game:
    """A user's own copy of a position."""
    game = object.__new__(Game)
    game.__setstate__(state.__getstate__())
    return game
