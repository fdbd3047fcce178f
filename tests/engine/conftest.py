import pytest

from dragoman import Translator
from tests.support.zoo import TINY


@pytest.fixture(scope="module", params=TINY)
def tiny(request, zoo):
    """The name of each tiny model in turn, and a translator of its fp32 bundle."""
    with Translator(zoo.bundle(request.param), cache_size=0) as translator:
        yield request.param, translator
