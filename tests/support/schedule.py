"""The order of the test files. Each goes whole to the next free worker, so that its tests share their servers."""

import gc

import pytest

# The first file exports t5-small if the cache is cold. Those that follow it don't need that bundle, so the other
# workers need not wait. Then come the longest files, so that no worker is left alone with one at the end.
_FIRST = [
    "tests/api/protocols/test_native.py",
    "tests/service/test_served_models.py",
    "tests/engine/search/test_beam.py",
    "tests/formats/",
    "tests/kernels/",
    "tests/exporter/",
    "tests/engine/",
    "tests/api/",
]


def _rank(item):
    return next((rank for rank, start in enumerate(_FIRST) if item.nodeid.startswith(start)), len(_FIRST))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    items.sort(key=_rank)


def pytest_collection_finish():
    # What has been imported stays, and each full collection would otherwise go through all of torch and Transformers.
    gc.freeze()
