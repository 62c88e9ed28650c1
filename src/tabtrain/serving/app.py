"""Predictions over HTTP: JSON for programs, and a form for people."""

import json
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl

import jinja2
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, Response

from tabtrain.errors import UserError
from tabtrain.model.outputs import PROBABILITY
from tabtrain.serving.fields import Row, answer_rows, hint, schema
from tabtrain.serving.scoring import as_rows, in_words, open_predictor

MAX_BODY_BYTES = 5_000_000
MAX_ROWS = 10_000


async def _body(request: Request) -> bytes:
    if request.headers.get("sec-fetch-site") == "cross-site":
        raise HTTPException(403, "Pages of other sites may not post here.")
    body = bytearray()
    async for piece in request.stream():  # counted as it comes: a declared length may be absent
        body += piece
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, f"The body is over {MAX_BODY_BYTES:,} bytes. Send less.")
    return bytes(body)


Body = Annotated[bytes, Depends(_body)]


def create_app(run: Path, hosts: list[str]) -> FastAPI:
    """`hosts` are the names under which it answers; ['*'] for any."""
    predictor, run_name = open_predictor(run), run.resolve().name
    # No OpenAPI, since FastAPI's pages for it load their scripts from other sites.
    app = FastAPI(openapi_url=None)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    loaders = map(jinja2.PackageLoader, ("tabtrain.serving", "tabtrain.reporting"))
    templates = jinja2.Environment(loader=jinja2.ChoiceLoader(list(loaders)), autoescape=True)
    templates.globals.update(run=run_name, predictor=predictor, hint=hint, PROBABILITY=PROBABILITY)
    page = templates.get_template("form.html")

    @app.exception_handler(UserError)
    def refuse(_: Request, error: UserError) -> Response:
        return _json({"detail": str(error)}, 422)

    @app.get("/health")
    async def health() -> Response:
        return _json({"status": "ok", "run": run_name})

    @app.get("/schema")
    def describe() -> Response:
        return _json(schema(predictor) | {"limits": {"bytes": MAX_BODY_BYTES, "rows": MAX_ROWS}})

    @app.post("/predict")
    def predict(body: Body, strict: bool = False) -> Response:
        rows, is_many = _read_rows(body)
        answers, warnings = answer_rows(predictor, rows, strict)
        found = as_rows(answers)
        return _json(({"predictions": found} if is_many else found[0]) | {"warnings": warnings})

    @app.get("/")
    def empty_form() -> Response:
        return HTMLResponse(page.render(typed={}))

    @app.post("/")
    def filled_form(body: Body) -> Response:
        row = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
        try:
            answers, warnings = answer_rows(predictor, [row], strict=False)
        except UserError as error:
            return HTMLResponse(page.render(typed=dict(row), error=error), 422)
        (answer,) = as_rows(answers)
        shown = {"answer": answer, "words": in_words(predictor, answer), "warnings": warnings}
        return HTMLResponse(page.render(typed=dict(row), **shown))

    return app


def _read_rows(body: bytes) -> tuple[list[Row], bool]:
    """The rows of an object, a list or {"rows": a list}, and whether they came as a list."""
    try:
        sent = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not JSON: {error}.") from None
    if isinstance(sent, dict) and isinstance(sent.get("rows"), list):
        sent = sent["rows"]
    rows = sent if isinstance(sent, list) else [sent]
    if len(rows) > MAX_ROWS:
        raise HTTPException(413, f"The body has over {MAX_ROWS:,} rows. Send fewer at a time.")
    if not rows or not all(isinstance(row, dict) for row in rows):
        raise UserError("Send an object of fields and values, or a list of them. See /schema.")
    return [row.items() for row in rows], isinstance(sent, list)


def _json(content: dict[str, Any], status: int = 200) -> Response:
    # In ASCII: a message may quote half a surrogate pair, which JSON allows and UTF-8 does not.
    return Response(json.dumps(content), status, media_type="application/json")
