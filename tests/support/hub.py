"""A mock of the Hugging Face hub on loopback, which serves checkpoint folders under any name."""

import hashlib
import io
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import urlsplit

import huggingface_hub

from dragoman_export.cli import main

_API = re.compile(r"/api/models/(?P<name>[^/]+/[^/]+)(/(?P<kind>revision|tree)/(?P<revision>[^/]+))?")
_FILE = re.compile(r"/(?P<name>[^/]+/[^/]+)/resolve/(?P<revision>[^/]+)/(?P<file>[^/]+)")


def _digest(content):
    return hashlib.sha1(content).hexdigest()


def _from_the_hub(flags):
    return flags if "--model_name" in flags else (*flags, "--registry", "huggingface")


class Hub(ThreadingHTTPServer):
    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.revisions = {}  # (name, branch or commit): (commit, folder)
        self.refusals = {}  # name: the status and headers that its files get. Its listing stays open, as on the hub
        self.requests = []
        self.downloads = []  # (name, file)
        # The client reads these when it is imported, so only a new process obeys them.
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{self.server_port}",
            "HF_HOME": str(home),
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "no_proxy": "127.0.0.1",
        }

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def publish(self, name, folder):
        """Make a folder the model's latest commit, and give that commit."""
        commit = _digest(f"{name} {len(self.revisions)}".encode())
        self.revisions[name, "main"] = self.revisions[name, commit] = (commit, folder)
        return commit

    def export(self, *flags):
        """Run `dragoman-export` against this hub, in this process, which has imported torch already."""
        flags = _from_the_hub(flags)
        endpoint, cache = self.environment["HF_ENDPOINT"], f"{self.environment['HF_HOME']}/hub"
        download = partial(huggingface_hub.snapshot_download, endpoint=endpoint, cache_dir=cache, token=False)
        with (
            mock.patch.object(huggingface_hub, "snapshot_download", download),
            redirect_stdout(io.StringIO()) as output,
            redirect_stderr(io.StringIO()) as errors,
        ):
            status = main(list(map(str, flags)))
        return subprocess.CompletedProcess(flags, status, output.getvalue(), errors.getvalue())

    def export_in_new_process(self, *flags, python_flags=()):
        command = [sys.executable, *python_flags, "-m", "dragoman_export", *map(str, _from_the_hub(flags))]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=600)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self._answer())

    def do_HEAD(self):
        self._answer()

    def log_message(self, *arguments):
        pass

    def _answer(self):
        path = urlsplit(self.path).path
        self.server.requests.append(path)
        asked = _API.fullmatch(path) or _FILE.fullmatch(path)
        found = asked and self.server.revisions.get((asked["name"], asked["revision"] or "main"))
        if not found:
            is_known = asked and (asked["name"], "main") in self.server.revisions
            return self._send_headers(404, b"", {"X-Error-Code": "RevisionNotFound" if is_known else "RepoNotFound"})
        commit, folder = found
        files = {file.name: file.read_bytes() for file in folder.iterdir()}
        if asked.re is _FILE:
            if refusal := self.server.refusals.get(asked["name"]):
                return self._send_headers(refusal[0], b"", refusal[1])
            if asked["file"] not in files:
                return self._send_headers(404, b"", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
            if self.command == "GET":
                self.server.downloads.append((asked["name"], asked["file"]))
            content = files[asked["file"]]
            return self._send_headers(200, content, {"X-Repo-Commit": commit, "ETag": f'"{_digest(content)}"'})
        if asked["kind"] == "tree":
            body = [
                {"type": "file", "path": name, "size": len(data), "oid": _digest(data)} for name, data in files.items()
            ]
        else:
            body = {"id": asked["name"], "sha": commit, "siblings": [{"rfilename": name} for name in files]}
        return self._send_headers(200, json.dumps(body).encode(), {"Content-Type": "application/json"})

    def _send_headers(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        return body
