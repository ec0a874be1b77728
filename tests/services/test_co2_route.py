import pytest

from corrocast.services.openapi import GAS


def test_a_published_model_answers_and_refuses(client):
    assert client.post("/v1/co2", json=GAS).json()["rate"] == pytest.approx(6.31, abs=0.005)
    refused = client.post("/v1/co2", json=GAS | {"ph": 9})
    assert refused.status_code == 422 and "3.5 to 6.5" in refused.json()["message"]
    assert client.post("/v1/co2", json={}).json()["message"].startswith("temperature: missing")
