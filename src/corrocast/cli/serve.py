"""`corrocast serve`."""

from typing import Annotated

import typer

from corrocast.cli.common import HERE, JsonOption, SiteOption, open_site, print_json

HostOption = Annotated[
    str, typer.Option(help="Listen on this address. Any but loopback needs CORROCAST_API_KEY set.")
]
PortOption = Annotated[
    int, typer.Option(min=0, max=65535, help="Listen on this port. 0 picks a free one.")
]
WorkersOption = Annotated[int, typer.Option(min=1, max=64, help="Answer with this many processes.")]


def serve(
    site: SiteOption = HERE,
    host: HostOption = "127.0.0.1",
    port: PortOption = 3000,
    workers: WorkersOption = 1,
    as_json: JsonOption = False,
) -> None:
    """Serve predictions and the reports over HTTP, until stopped."""
    import sys

    from corrocast.services import launch

    def announce(url: str) -> None:
        if as_json:
            print_json({"url": url})
            sys.stdout.flush()

    launch.serve(open_site(site)[1], host, port, workers, announce)
