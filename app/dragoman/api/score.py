"""POST /score."""

from functools import partial

from fastapi import APIRouter, Request
from pydantic import BaseModel

from dragoman.api.body import documented_body
from dragoman.api.calls import accept
from dragoman.api.errors import documented
from dragoman.errors import check_limit
from dragoman.options import ScoreRequest, validate
from dragoman.results import Score

router = APIRouter(tags=["Translation"])


class ScoreAnswer(BaseModel):
    scores: list[Score]


@router.post("/score", responses=documented(), openapi_extra=documented_body(ScoreRequest))
async def score(request: Request) -> ScoreAnswer:
    """How likely each candidate is as the translation of `q`."""
    async with accept(request) as call:
        asked = await call.read(partial(validate, ScoreRequest), lists=["candidates"])
        check_limit(len(asked.candidates), call.state.settings.max_candidates, "candidates")
        route = call.service.scoring_route(asked)
        plan = call.service.score(asked, route)
        return ScoreAnswer(scores=await call.run(plan, [asked.q, *asked.candidates], model=route.model.name))
