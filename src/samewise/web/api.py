"""The page's requests. One that decides something answers only once the decision is on disk."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Header, Response
from pydantic import Field

from samewise.jobs.review.desk import Desk
from samewise.jobs.review.views import View
from samewise.report.html import explanation_html

Row = Annotated[int, Field(ge=0, lt=2**31)]
Pair = Annotated[tuple[Row, Row], Body(embed=True)]
Ticked = Annotated[list[Row], Body(min_length=1, max_length=200)]
# How many records the page showed in the ticked rows' entities.
Size = Annotated[int, Body()]
Tab = Annotated[str, Header(max_length=64)]
Suffix = Literal["csv", "xlsx", "parquet"]


def reading(desk: Desk, about: View) -> APIRouter:
    routes = APIRouter()

    @routes.get("/about")
    def describe() -> View:
        return about | {"job": desk.runner.job}

    @routes.get("/state")
    def state(tab: Tab = "") -> View:
        return desk.state(tab)

    @routes.get("/question")
    def question() -> View | None:
        return desk.question()

    @routes.post("/queue")
    def queue(place: Annotated[Row, Body(embed=True)]) -> View | None:
        return desk.queued(place)

    @routes.post("/explain")
    def explain(rows: Pair) -> str:
        return explanation_html(desk.explain(rows))

    @routes.post("/search")
    def search(text: Annotated[str, Body(embed=True, max_length=200)]) -> View:
        return desk.search(text)

    @routes.post("/entities")
    def entities(rows: Annotated[list[Row], Body(embed=True)]) -> View:
        return desk.entities(rows)

    @routes.get("/errors")
    def errors() -> list[View]:
        return desk.runner.errors()

    @routes.get("/result.{suffix}")
    def result(suffix: Suffix) -> Response:
        saved = {"Content-Disposition": f'attachment; filename="result.{suffix}"'}
        content = desk.runner.file(suffix)
        return Response(content, media_type="application/octet-stream", headers=saved)

    return routes


def deciding(desk: Desk) -> APIRouter:
    routes = APIRouter()

    @routes.post("/answer")
    def answer(rows: Pair, same: Annotated[bool | None, Body()] = None, tab: Tab = "") -> None:
        desk.answer(tab, rows, same)

    @routes.post("/split")
    def split(rows: Ticked, size: Size, tab: Tab = "") -> None:
        desk.split(tab, rows, size)

    @routes.post("/merge")
    def merge(rows: Ticked, size: Size, tab: Tab = "") -> None:
        desk.merge(tab, rows, size)

    @routes.post("/undo")
    def undo(tab: Tab = "") -> View:
        return desk.undo(tab)

    @routes.post("/retrain")
    def retrain(
        threshold: Annotated[float | None, Body()] = None,
        download: Annotated[Suffix | None, Body()] = None,
    ) -> None:
        desk.retrain(threshold, download)

    return routes
