"""Probes, metrics and the models. All are `async`, so that none waits behind other work for a thread."""

from fastapi import Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from dragoman.api.state import state_of
from dragoman.api.wire_protocol import NATIVE

router = NATIVE.router("Operations")


class Status(BaseModel):
    status: str


class LanguagePair(BaseModel):
    source: str
    target: str


class ModelInfo(BaseModel):
    name: str
    source: str
    source_url: str | None
    licence: str | None
    precision: str
    loaded: bool = Field(description="Whether it is in memory now. The others are loaded when they are used.")
    kernels: str = Field(description="Those in use: stock, avx2 or avx512-vnni.")
    kernels_note: str | None = Field(description="For stock, the slowest: why, and how to get the others.")
    pairs: list[LanguagePair]


@router.get("/health")
async def health() -> Status:
    """The process is alive, even if it is loading or busy."""
    return Status(status="ok")


@router.get("/ready", responses=NATIVE.documented_errors(503))
async def ready(request: Request) -> Status:
    """The models that fit are loaded and warm, every worker is well, and the server is not shutting down."""
    state = state_of(request)
    state.service_for_new_work().scheduler.check_health(state.settings.stuck_after)
    return Status(status="ready")


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request) -> PlainTextResponse:
    """Give the metrics, in Prometheus' text format."""
    return PlainTextResponse(generate_latest(state_of(request).metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/models", responses=NATIVE.documented_errors(503))
async def models(request: Request) -> list[ModelInfo]:
    """List the bundles that are served."""
    return [
        ModelInfo(
            name=model.name,
            source=model.manifest.source.name,
            source_url=model.manifest.source.url,
            licence=model.manifest.source.licence,
            precision=model.manifest.precision,
            loaded=model.in_memory is not None,
            kernels=model.kernels.name,
            kernels_note=model.kernels.note,
            pairs=[LanguagePair(source=pair.source, target=pair.target) for pair in model.manifest.pairs],
        )
        for model in state_of(request).service.model_router.models
    ]
