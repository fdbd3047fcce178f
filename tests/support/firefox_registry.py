"""A registry of Firefox models on loopback, laid out as Mozilla's is."""

import gzip
import hashlib
import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_ROLES = {"model": "model*.bin", "vocab": "vocab*.spm", "srcVocab": "srcvocab*.spm", "trgVocab": "trgvocab*.spm"}
LISTING = "/db/models.json"


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.base_url = f"http://127.0.0.1:{self.server_port}"
        self.url = self.base_url + LISTING
        self.models = {}
        self.files = {}  # by path
        self.requests = []
        self.mishaps = defaultdict(list)  # by path, for its next requests: a status, "cut" or "stall"
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def publish(self, pair, folder, status="Release"):
        """Add an entry for a folder's files, and give the path of its model."""
        files = {}
        for role, pattern in _ROLES.items():
            for file in folder.glob(pattern):
                path, content = f"models/{pair}/{len(self.files)}/{file.name}.gz", file.read_bytes()
                self.files[f"/{path}"] = gzip.compress(content, compresslevel=1)
                files[role] = {"path": path}
                if role == "model":
                    files[role]["uncompressedHash"] = hashlib.sha256(content).hexdigest()
        self.models.setdefault(pair, []).append({"releaseStatus": status, "files": files})
        return "/" + files["model"]["path"]

    def content(self, path):
        listing = json.dumps({"baseUrl": self.base_url, "models": self.models}).encode()
        return self.files.get(path, listing if path == LISTING else None)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.requests.append(path)
        content, mishaps = self.server.content(path), self.server.mishaps[path]
        mishap = mishaps.pop(0) if mishaps else 404 if content is None else None
        if isinstance(mishap, int):
            return self.send_error(mishap)
        self.send_response(200)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if mishap else content)
        if mishap == "stall":
            self.server.closing.wait()
        return None

    def log_message(self, *arguments):
        pass
