"""Turns posted bodies into questions, and their answers into replies."""

import orjson

from corrocast.api.answering import Answerer
from corrocast.services import questions
from corrocast.services.replies import Reply, refusal


class Desk:
    def __init__(self, answerer: Answerer) -> None:
        self.answerer, self.catalogue = answerer, answerer.catalogue

    def ask(self, kind: str, body: bytes) -> Reply:
        if kind == "rate":
            answer = self.answerer.rate(**questions.study_question(body))
        else:
            method = self.answerer.estimate if kind == "sensor" else self.answerer.forecast
            answer = method(**questions.circuit_question(body))
        return Reply(orjson.dumps(answer), problem=answer["problem"], version=answer["version"])

    def status(self) -> Reply:
        if self.catalogue.bundled:
            return refusal("not_found", "a bundle runs no night, so it has no status")
        from corrocast.storage.summary import site_status  # A bundle lacks what it imports.

        return Reply(orjson.dumps(site_status(self.catalogue.layout)))

    def life(self, body: bytes) -> Reply:
        life = self.answerer.life(questions.life_question(body))
        answer = life.model_dump_json().encode()
        return Reply(answer, problem=life.problem or "", version=life.version or "")
