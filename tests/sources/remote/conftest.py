import socket

import boto3
import pytest

from corrocast.sources import database
from tests.support.remote import VARIABLE, Server, object_store
from tests.support.sites import postgres


@pytest.fixture(scope="session")
def postgres_url():
    with postgres() as url:
        yield url


@pytest.fixture
def pg(postgres_url, monkeypatch):
    monkeypatch.setenv(VARIABLE, postgres_url)
    return Server(postgres_url)


@pytest.fixture
def lite(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, url := f"sqlite:///{tmp_path}/plant data.db")
    return Server(url)


@pytest.fixture(params=["lite", "pg"])
def db(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(database, "PIECE_CELLS", 300)


@pytest.fixture
def silent_port():
    """It takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@pytest.fixture
def closed_port():
    """It is ours, and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(scope="session")
def s3_environment():
    with object_store() as env:
        yield env


@pytest.fixture
def bucket(s3_environment, monkeypatch):
    for name, value in s3_environment.items():
        monkeypatch.setenv(name, value)
    for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.delenv(name, raising=False)
    store = boto3.Session().resource("s3", endpoint_url=s3_environment["AWS_ENDPOINT_URL"])
    made = store.create_bucket(Bucket="plant")
    yield made
    made.objects.delete()
