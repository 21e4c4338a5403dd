"""`werewolf view`."""

from contextlib import suppress
from typing import Annotated

from typer import Option

from werewolf_sim.cli import common


def view(
    run: common.RunFolder,
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="Default: 8765, or any free one.")
    ] = None,
) -> None:
    """Browse and search a run's games in a web browser."""
    import asyncio

    from werewolf_sim.web.viewer import open_server

    with open_server(run, port) as server:
        print(f"Open {server.url} (Ctrl-C stops the viewer)", flush=True)
        with suppress(KeyboardInterrupt):
            asyncio.run(server.serve())
