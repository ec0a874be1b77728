"""The tasks that read the inbox, which all circuits and studies share."""

import logging

from corrocast.domain.alerts import Alert
from corrocast.flows.night import Handle, Night
from corrocast.flows.steps import step
from corrocast.records.screening import Delivery
from corrocast.sources import inbox
from corrocast.sources.overwrite_alerts import overwrite_alerts

Deliveries = Handle[list[Delivery]]


@step("ingest")
def ingest(night: Night) -> Deliveries:
    logging.getLogger("corrocast").info("Reading the inbox")
    return Handle(inbox.ingest(night.site, night.layout))


@step("check corrections")
def check_corrections(night: Night, after: Deliveries) -> list[Alert]:
    """Gives the alerts for files that have overwritten stored values."""
    return overwrite_alerts(night.site, night.layout, night.as_of)
