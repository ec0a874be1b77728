"""Adds every live page to the service's app, behind the guard."""

from importlib import import_module
from pkgutil import iter_modules

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from corrocast.domain.errors import CorrocastError, InvalidInput
from corrocast.services.errors import MAX_MESSAGE, error_response
from corrocast.services.exchange import current_exchange
from corrocast.services.live import assets, pages
from corrocast.services.live.guard import refuse_other_origins
from corrocast.services.live.rendering import render


def _routers() -> list[APIRouter]:
    names = (f"{pages.__name__}.{module.name}" for module in iter_modules(pages.__path__))
    return [assets.router, *(import_module(name).router for name in names)]


def mount_live_pages(app: FastAPI) -> set[str]:
    """Gives the folders, such as `/rulings/`, under which the pages lie."""
    routers = _routers()
    folders = {f"{router.prefix}/" for router in routers}

    async def refuse(request: Request, error: CorrocastError) -> Response:
        exchange = current_exchange()
        if exchange.route not in folders:
            return exchange.refuse(error)
        status, message = error_response(error).status_code, str(error)[:MAX_MESSAGE]
        part = "refusal_notice" if "hx-request" in request.headers else "refusal"
        exchange.refusal = render(request, part, status, message=message)
        return exchange.refusal

    async def refuse_field(request: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return await refuse(request, InvalidInput(f"{fault['loc'][-1]}: {fault['msg']}"))

    app.exception_handler(CorrocastError)(refuse)
    app.exception_handler(RequestValidationError)(refuse_field)
    for router in routers:
        guards = [Depends(refuse_other_origins)]
        app.include_router(router, dependencies=guards, include_in_schema=False)
    return folders
