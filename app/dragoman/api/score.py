"""POST /score."""

from fastapi import APIRouter, Request
from pydantic import BaseModel

from dragoman.api.body import documented_body, read_fields
from dragoman.api.errors import documented
from dragoman.api.state import check_limit, state_of
from dragoman.options import ScoreRequest, validate
from dragoman.results import Score

router = APIRouter(tags=["Translation"])


class ScoreAnswer(BaseModel):
    scores: list[Score]


@router.post("/score", responses=documented(400, 413, 503), openapi_extra=documented_body(ScoreRequest))
async def score(request: Request) -> ScoreAnswer:
    """How likely each candidate is as the translation of `q`."""
    state = state_of(request)
    asked = validate(ScoreRequest, await read_fields(request, lists=["candidates"]))
    check_limit(len(asked.candidates), state.settings.max_candidates, "candidates")
    return ScoreAnswer(scores=await state.run(state.service.score(asked), [asked.q, *asked.candidates]))
