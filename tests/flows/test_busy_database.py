"""Prefect's client soon tries again when the site's own server finds its database busy."""

from starlette.responses import Response
from starlette.testclient import TestClient

from corrocast.runtime.prefect_app import RetrySoon


def test_the_wait_grows_while_refusals_last_and_is_short_again_after_them():
    statuses = [503] * 6 + [200, 503]
    answers = iter(statuses)

    async def server(scope, receive, send):
        await Response(status_code=next(answers))(scope, receive, send)

    client = TestClient(RetrySoon(server))
    waits = [client.post("/task_runs/").headers.get("retry-after") for _ in statuses]
    assert waits == ["0.1", "0.4", "1.6", "6.4", "25.6", "25.6", None, "0.1"]
