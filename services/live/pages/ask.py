"""The pages on which a person asks for a rate, a life or a what-if."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from corrocast.api.answering import Answerer
from corrocast.domain.errors import CorrocastError, InvalidInput, NoModel
from corrocast.services.errors import NO_ROUTE, HttpError
from corrocast.services.live.asking.form import Form
from corrocast.services.live.asking.subjects import PAGES, choices, chosen
from corrocast.services.live.rendering import render

router = APIRouter(prefix="/ask")
# Questions wait for threads of their own, so that a slow one holds up no other route.
_questions = ThreadPoolExecutor(4, "ask")


@router.get("")
@router.get("/")
def index(request: Request) -> Response:
    snapshot = request.app.state.answerer.catalogue.snapshot
    offered = {page: choices(snapshot.site, page) for page in PAGES}
    return render(request, "ask_index", offered=offered, trained=bool(snapshot.served))


def _answer(request: Request, page: str) -> Response:
    answerer: Answerer = request.app.state.answerer
    query, offered = request.query_params, choices(answerer.catalogue.snapshot.site, page)
    choice = chosen(offered, query)
    form = Form(query, {choice.key: choice.name} if choice else {})
    reply = obstacle = None
    try:
        question = choice.question(answerer, form, choice.name) if choice else None
        if "was" in query:
            return RedirectResponse(form.next_address(), 303)
        if question and form.is_sound:
            reply = question.reply()
    except CorrocastError as error:
        if isinstance(error, InvalidInput) and form.fields:
            form.blame(error)
        else:
            obstacle = error
    return render(
        request,
        "ask",
        pages=PAGES,
        asked=page,
        offered=offered,
        choice=choice,
        form=form,
        reply=reply,
        obstacle=str(obstacle or ""),
        untrained=isinstance(obstacle, NoModel),
    )


@router.get("/{page}")
async def ask(request: Request, page: str) -> Response:
    if page not in PAGES:
        raise HttpError("not_found", NO_ROUTE)
    return await asyncio.wrap_future(_questions.submit(_answer, request, page))
