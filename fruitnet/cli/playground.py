"""`fruitnet playground`."""

from typing import Annotated

from typer import Argument, Option


def playground(
    table: Annotated[
        str | None, Argument(help="A table, or one of spirals, rings, xor, moons and fruit.")
    ] = None,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port; 0 takes any that is free.")
    ] = 0,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Print the address, but do not open it.")
    ] = False,
) -> None:
    """Train a small network in the browser, and watch it learn."""
    from ..sandbox import start

    server = start(table, port)
    from ..sandbox.launching import show_in_browser

    show_in_browser(server, open_browser=not no_browser)
