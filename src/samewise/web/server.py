"""Serving the page on this machine alone, under an address that cannot be guessed."""

import os
import secrets
import socket
from dataclasses import dataclass, field

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.middleware.base import RequestResponseEndpoint

from samewise.core.errors import SamewiseError
from samewise.jobs.review.desk import Desk
from samewise.jobs.review.views import View
from samewise.report.html import stylesheet
from samewise.web.api import deciding, reading
from samewise.web.guard import HEADERS, refusal, starts_with


def _secret() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Door:
    """The listening socket, and the secrets that admit a request."""

    listener: socket.socket
    token: str = field(default_factory=_secret)
    # Other users can read the command that starts a browser, so that gets a token for one use.
    ticket: str = field(default_factory=_secret)

    def address(self, token: str) -> str:
        return f"http://127.0.0.1:{self.listener.getsockname()[1]}/{token}/"


def open_door(port: int) -> Door:
    """Port 0 stands for any that is free."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise SamewiseError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. "
            "Choose another --port, or leave it out."
        ) from error
    # Otherwise each answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return Door(listener)


def application(desk: Desk, about: View, door: Door) -> FastAPI:
    app, tickets = FastAPI(openapi_url=None), [door.ticket]

    @app.middleware("http")
    async def guard(request: Request, proceed: RequestResponseEndpoint) -> Response:
        arriving = bool(tickets) and starts_with(request, door.ticket)
        response = refusal(request, arriving or starts_with(request, door.token))
        if response is None and arriving:
            tickets.clear()
            response = RedirectResponse(f"/{door.token}/")
        response = response or await proceed(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(SamewiseError)
    def explain(_: Request, error: SamewiseError) -> Response:
        return PlainTextResponse(str(error), 409)

    @app.exception_handler(RequestValidationError)
    def reject(_: Request, error: RequestValidationError) -> Response:
        return PlainTextResponse(f"The request is not valid: {error.errors()[0]['msg']}.", 422)

    @app.get(f"/{door.token}/shared.css")
    def shared() -> Response:
        return Response(stylesheet(), media_type="text/css")

    for routes in (reading(desk, about), deciding(desk)):
        app.include_router(routes, prefix=f"/{door.token}/api")
    app.mount(f"/{door.token}", StaticFiles(packages=[("samewise.web", "static")], html=True))
    return app


def serve(desk: Desk, about: View, door: Door) -> None:
    """Until the process is told to end."""
    config = uvicorn.Config(
        application(desk, about, door),
        log_level="warning",
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([door.listener])
