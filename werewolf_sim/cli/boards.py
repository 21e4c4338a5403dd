"""`werewolf boards`."""

from werewolf_sim.engine.boards import BOARDS, make_board


def boards() -> None:
    """List the boards."""
    for name in BOARDS:
        board = make_board(name)
        cards = ", ".join(f"{n} × {role}" if n > 1 else role for role, n in board.counts.items())
        sheriff = "sheriff" if board.settings.sheriff else "no sheriff"
        print(f"{name:<20}{cards}; {sheriff}; win = {board.settings.win}")
