"""The FastAPI application."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

from dragoman.api import deepl, documents, errors, languages, operations, page, score, translate
from dragoman.api.calls import WARNINGS_HEADER
from dragoman.api.observe import Observe
from dragoman.api.state import State


def create_app(state: State) -> FastAPI:
    """Loading and closing `state` is the caller's job; until it has loaded, only the probes answer."""
    app = FastAPIOffline(title="Dragoman", version=version("dragoman"), redoc_url=None)
    app.state.dragoman = state
    errors.install(app)
    if origins := state.settings.cors_origin:
        exposed = ["Content-Disposition", "Retry-After", WARNINGS_HEADER, "X-Request-ID"]
        app.add_middleware(CORSMiddleware, origins, ["GET", "POST"], allow_headers=["*"], expose_headers=exposed)
    app.add_middleware(Observe, state.metrics)
    for module in (translate, languages, documents, score, deepl, operations, page):
        app.include_router(module.router)
    return app
