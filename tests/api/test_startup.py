import subprocess
import sys
import time

from tests.support.bundles import hold_loading
from tests.support.server import serve, wait_until


def test_alive_but_not_ready_while_loading(bundle_copy):
    release = hold_loading(bundle_copy)
    with serve(bundle_copy, until="/health") as server:
        for response in (server.get("/ready"), server.get("/languages"), server.translate("Hello", target="pt")):
            assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
            assert "loading" in response.json()["error"]
        release()
        wait_until(lambda: server.answers("/ready"))


def test_a_damaged_bundle_stops_the_server_with_one_line(bundle_copy):
    (bundle_copy / "decoder.onnx").write_bytes(b"")
    command = [sys.executable, "-m", "dragoman", "serve", "--models", bundle_copy, "--port", "0"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "decoder.onnx does not match its checksum" in line


def test_a_signal_during_loading_ends_the_server_at_once(bundle_copy):
    hold_loading(bundle_copy)
    with serve(bundle_copy, until="/health", forked=False) as server:
        while server.process.poll() is None:  # further signals change nothing
            server.process.terminate()
            time.sleep(0.01)
        assert server.process.returncode == 0
