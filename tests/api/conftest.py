import deepl
import pytest

from tests.support.server import KEY, serve


@pytest.fixture(scope="session")
def models(zoo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    (folder / "t5-small").symlink_to(zoo.bundle("t5-small", "int8"))
    (folder / "portuguese").symlink_to(zoo.bundle("marian"))
    return folder


@pytest.fixture(scope="session")
def server(models):
    with serve(models) as running:
        yield running


@pytest.fixture(scope="session")
def t5_server(zoo):
    """As `make run` starts it, but with a key."""
    with serve(zoo.bundle("t5-small", "int8"), "--api-key", KEY, forked=False) as running:
        running.headers["Authorization"] = f"Bearer {KEY}"
        yield running


@pytest.fixture
def connect(monkeypatch):
    """Gives DeepL's own client for a server."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return lambda server, key=KEY: deepl.DeepLClient(key, server_url=str(server.base_url))
