"""The tasks that read the inbox, which all circuits and studies share."""

import logging

from corrocast.domain.alerts import Alert
from corrocast.flows.night import Handle, Night
from corrocast.flows.steps import step
from corrocast.records.screening import Delivery
from corrocast.sources import inbox
from corrocast.sources.corrections import with_corrections
from corrocast.sources.overwrite_alerts import overwrite_alerts

Deliveries = Handle[list[Delivery]]


@step("ingest")
def ingest(night: Night) -> Deliveries:
    logging.getLogger("corrocast").info("Reading the inbox")
    deliveries = inbox.ingest(night.site, night.layout, night.as_of)
    return Handle(with_corrections(night.layout, deliveries, night.as_of, night.scope == "night"))


@step("check corrections")
def check_corrections(night: Night, after: Deliveries) -> list[Alert]:
    """Gives the alerts for files that have overwritten stored values."""
    return overwrite_alerts(night.site, night.layout, night.as_of)
