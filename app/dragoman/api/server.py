"""The server process: listen at once, so that probes are answered while the models load."""

import logging
import socket
from concurrent.futures import ThreadPoolExecutor

import uvicorn

from dragoman.api.app import create_app
from dragoman.api.state import State
from dragoman.errors import DragomanError
from dragoman.settings import Settings

log = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    state = State(settings)
    # uvicorn's access log would hold query strings, and so users' text.
    server = uvicorn.Server(uvicorn.Config(create_app(state), log_config=None, log_level="warning", access_log=False))

    def load() -> None:
        try:
            state.load()
        except BaseException:
            server.should_exit = True
            raise
        host, port = listener.getsockname()[:2]
        log.info("ready on http://%s:%d", f"[{host}]" if ":" in host else host, port)

    with _listen(settings) as listener, ThreadPoolExecutor(1, "dragoman-loader") as loader:
        loading = loader.submit(load)
        try:
            server.run([listener])
        finally:
            state.close()
        loading.result()


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        raise DragomanError(
            f"can't listen on {settings.host}:{settings.port} ({error.strerror}); set --host or --port"
        ) from error
