"""`corrocast up`."""

from typing import Annotated

import typer

from corrocast.cli.common import HERE, SiteOption, open_site
from corrocast.cli.serve import HostOption, PortOption, WorkersOption


def up(
    site: SiteOption = HERE,
    host: HostOption = "127.0.0.1",
    port: PortOption = 3000,
    workers: WorkersOption = 1,
    prefect_port: Annotated[
        int, typer.Option(min=0, max=65535, help="Of Prefect's UI; 0 takes any free one.")
    ] = 4200,
) -> None:
    """Run the service, a Prefect server and the nightly schedule, until stopped."""
    from corrocast.flows.up import stay_up

    stay_up(*open_site(site), host, port, workers, prefect_port)
