"""Slow and heavy senders, against a real server on loopback with its limits turned down."""

import json
import socket
import threading

import httpx
import pytest
import uvicorn

from corrocast.services import connection, limits
from tests.support.commands import eventually
from tests.support.service import ROW, rate

HEAD = b"POST /v1/rate HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n\r\n"
LARGE = json.dumps({"study": "coupons", "rows": [ROW]}).encode().ljust(2 * limits.BATCH_BYTES)


@pytest.fixture(scope="module")
def address(client):
    config = uvicorn.Config(
        client.app, http=connection.Connection, lifespan="off", ws="none", log_config=None
    )
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        running = threading.Thread(target=server.run, args=[[listener]])
        running.start()
        yield listener.getsockname()
        server.should_exit = True
        running.join()


def sending(address, data):
    sender = socket.create_connection(address, timeout=60)
    sender.sendall(data)
    return sender


def until_closed(sender):
    received = b""
    try:
        while more := sender.recv(65536):
            received += more
    except ConnectionResetError:
        pass
    return received


def test_a_body_that_stalls_gets_408(address, monkeypatch):
    monkeypatch.setattr(limits, "READ_SECONDS", 0.1)
    with sending(address, HEAD % 100 + b"{") as sender:
        reply = until_closed(sender)
    assert reply.startswith(b"HTTP/1.1 408") and b'"too_slow"' in reply


@pytest.mark.parametrize(
    "sent",
    [b"", HEAD[:30], HEAD % 2 + b"{}" + HEAD[:30], HEAD % 2**30],
    ids=["nothing", "half the headers", "a request and a half", "a refused body that never comes"],
)
def test_a_connection_that_stalls_is_dropped(address, monkeypatch, sent):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0.1)
    with sending(address, sent) as sender:
        assert b" 200 " not in until_closed(sender)


def test_endless_headers_are_cut_off(address):
    with (
        sending(address, b"GET /livez HTTP/1.1\r\nlong: ") as sender,
        pytest.raises(ConnectionError),
    ):
        sender.sendall(b"x" * 50 * connection.MAX_HEAD_BYTES)


def test_large_bodies_are_turned_away_only_while_others_fill_the_room(address, monkeypatch):
    def large():
        return asker.post("/v1/rate", content=LARGE)

    monkeypatch.setattr(limits, "MAX_HELD_BYTES", len(LARGE) + limits.BATCH_BYTES // 2)
    with httpx.Client(base_url="http://{}:{}".format(*address), trust_env=False) as asker:
        assert large().status_code == large().status_code == 200
        with sending(address, HEAD % len(LARGE) + LARGE[: limits.BATCH_BYTES]):
            eventually(lambda: large().status_code == 503)
            refused = large()
            assert (refused.json()["error"], refused.headers["retry-after"]) == ("busy", "5")
            assert rate(asker).status_code == 200
        eventually(lambda: large().status_code == 200)
