"""Which models make room for another, and when."""

from collections.abc import Collection, Iterable

from dragoman.engine.pool.leases import PooledModel

# A model that was used this lately is probably between two requests of one client.
LINGER_SECONDS = 0.2
# While models in use compete for room, each gets a turn of this many loads' time, so that little goes on loading.
_LOADS_IN_A_TURN, _SHORTEST_TURN_SECONDS = 5, 2.0


def turn_seconds(load_seconds: float) -> float:
    return max(_SHORTEST_TURN_SECONDS, _LOADS_IN_A_TURN * load_seconds)


def choose_victims(candidates: Iterable[PooledModel], excess: float) -> list[PooledModel]:
    """Choose enough models to free `excess` bytes, or else all. Idle ones go first, least recently used first."""

    def rank(model: PooledModel) -> tuple[bool, bool, float]:
        # The model whose requests have run the shortest is likely to be free first.
        return model.is_last_copy, bool(model.leases), -min(model.leases.values()) if model.leases else model.last_used

    victims = []
    for model in sorted(candidates, key=rank):
        if excess <= 0:
            break
        victims.append(model)
        excess -= model.size
    return victims


def to_drain(victims: Collection[PooledModel], turn_began: float) -> set[PooledModel]:
    """Return the victims that should take no new request. One that a long request holds anyway may take short ones."""
    return {model for model in victims if all(granted > turn_began for granted in model.leases.values())}
