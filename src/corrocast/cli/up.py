"""`corrocast up`."""

from typing import Annotated

import typer

from corrocast.cli.common import HERE, JsonOption, SiteOption, open_site, print_json
from corrocast.cli.serve import HostOption, PortOption, WorkersOption
from corrocast.storage.layout import Layout


def up(
    site: SiteOption = HERE,
    host: HostOption = "127.0.0.1",
    port: PortOption = 3000,
    workers: WorkersOption = 1,
    prefect_port: Annotated[
        int,
        typer.Option(min=0, max=65535, help="Show Prefect's UI on this port. 0 picks a free one."),
    ] = 4200,
    as_json: JsonOption = False,
) -> None:
    """Run the service, a Prefect server and the nightly schedule, until stopped."""
    from corrocast.flows.up import Addresses, stay_up, told_if_overdue
    from corrocast.storage.runs import holding

    layout = Layout(site.resolve())
    with told_if_overdue(layout):
        declared = open_site(site)[0]
    with holding(layout, "up"), told_if_overdue(layout):
        addresses = Addresses.checked(host, port, prefect_port)
        if as_json:
            print_json(addresses.urls)
        stay_up(declared, layout, addresses, workers)
