"""Hands messages to the services behind Apprise's URLs.

The URLs hold secrets: they are read from the environment and go nowhere but to Apprise.
"""

import logging
import os
from contextlib import suppress
from math import ceil
from threading import Thread
from typing import Any

from corrocast.runtime.loopback import bypass_proxies

TIMEOUT_SECONDS = 30.0
# Discord takes 2,000 characters with the title, and chat relays behind a webhook are as strict.
MESSAGE_CHARACTERS = 1500
# Chat services make mentions and links of <...>, even from escaped text.
_INERT = str.maketrans("<>", "‹›")


class NoAnswer(Exception):
    """The service did not answer in time, so more messages would only hold up the night."""


class Channel:
    """A channel is one notification URL. It is false if Apprise does not know the URL."""

    def __init__(self, url: str) -> None:
        from apprise import Apprise, OverflowMode

        self._apprise: Any = Apprise(url)
        self._longest = MESSAGE_CHARACTERS
        for service in self._apprise:
            self._longest = min(self._longest, service.body_maxlen)
            # By default Apprise sends a long message whole, and the service refuses it.
            if service.overflow_mode == OverflowMode.UPSTREAM:
                service.overflow_mode = OverflowMode.SPLIT

    def __bool__(self) -> bool:
        return bool(len(self._apprise))

    def send(self, title: str, body: str) -> bool:
        """Apprise bounds each read, but not a server that answers a byte at a time."""
        taken = []

        def attempt() -> None:
            with suppress(Exception):  # Its text could hold the URL.
                text = (body.translate(_INERT), title.translate(_INERT))
                taken.append(bool(self._apprise.notify(*text, "warning", body_format="text")))

        sender = Thread(target=attempt, daemon=True)
        sender.start()
        sender.join(TIMEOUT_SECONDS * ceil(len(body) / self._longest))
        if sender.is_alive():
            raise NoAnswer
        return any(taken)


def channels(variable: str) -> list[Channel]:
    for name in ("apprise", "urllib3.connection", "urllib3.connectionpool", "urllib3.util.retry"):
        logging.getLogger(name).disabled = True  # They log whole URLs.
    bypass_proxies()
    return [Channel(url) for url in os.environ.get(variable, "").split()]
