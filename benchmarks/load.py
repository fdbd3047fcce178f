"""The server under load, on loopback: fairness, worst cases, overload, and restarts behind nginx."""

import argparse
import html
import json
import random
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.server import Client, Server, free_port
from benchmarks.worst_cases import Send, file_of, hang_up_on_html, slow_uploads, text_of, worst_cases

_SIZES = (1, 1, 1, 1, 1, 2, 3, 8, 8, 40)  # sentences in a request
_HANG_UPS = 0.1
_FILE_LINES = 200
_FILE_KINDS = [
    ("a.txt", "\n".join),
    ("a.md", lambda lines: "".join(f"- {line}\n" for line in lines)),
    ("a.html", lambda lines: "".join(f"<p>{html.escape(line)}</p>\n" for line in lines)),
    ("a.json", json.dumps),
]


def timed(client: Client, method: str, path: str, body: object = None) -> float:
    began = time.perf_counter()
    status, content = client.request(method, path, body)
    if status != 200:
        raise RuntimeError(f"{path}: {status} {content!r}")
    return time.perf_counter() - began


def fairness(bundle: Path, lines: list[str], _: float) -> None:
    with Server(bundle, 2) as server, ThreadPoolExecutor(3) as pool:
        bulk = pool.submit(timed, server, "POST", "/translate", {"q": lines[:1000], "target": "de"})

        def probe(pause: float, *request: Any) -> list[float]:
            seconds = []
            while not time.sleep(pause) and not bulk.done():
                seconds.append(timed(server, *request))
            return seconds

        health = pool.submit(probe, 0.05, "GET", "/health")
        short = probe(1, "POST", "/translate", {"q": lines[1], "target": "de"})
        whole = bulk.result()
        print(
            f"1000 sentences took {whole:.1f} s. Meanwhile one took {statistics.median(short):.2f} s, at worst "
            f"{max(short):.2f} s ({max(short) / whole:.1%} of that); /health at worst {max(health.result()):.3f} s"
        )


def mixed_requests(server: Client, lines: list[str], count: int, files: int = 0) -> list[tuple[Send, bytes]]:
    """Requests of mixed sizes, each with its answer from the idle server."""
    chance = random.Random(0)
    sends = [text_of(" ".join(chance.sample(lines, _SIZES[n % len(_SIZES)]))) for n in range(count)]
    for number in range(files):
        name, write = _FILE_KINDS[number % len(_FILE_KINDS)]
        sends.append(file_of(name, write(chance.sample(lines, _FILE_LINES))))
    return [(send, send(server)[1]) for send in sends]


def outcome(client: Client, send: Send, expected: bytes) -> str:
    try:
        status, content = send(client)
    except OSError as error:
        return type(error).__name__
    return "200 but wrong" if status == 200 and content != expected else str(status)


def hang_up(port: int, body: dict[str, str], after: float) -> str:
    content = json.dumps(body).encode()
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(
            b"POST /translate HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s" % (len(content), content)
        )
        time.sleep(after)
    return "hung up"


def overload(bundle: Path, lines: list[str], minutes: float) -> None:
    chance = random.Random(1)
    with Server(bundle, 2) as server, ThreadPoolExecutor(3000) as pool:
        requests = mixed_requests(server, lines, 50, files=4)
        began = time.perf_counter()
        list(pool.map(lambda request: outcome(server, *request), requests))
        capacity = len(requests) / (time.perf_counter() - began)

        began, due, results, memory = time.perf_counter(), 0.0, [], []
        while (due := due + chance.expovariate(2 * capacity)) < 60 * minutes:
            time.sleep(max(0, began + due - time.perf_counter()))
            send, expected = chance.choice(requests)
            if chance.random() < _HANG_UPS:
                results.append(
                    pool.submit(
                        hang_up, server.port, {"q": " ".join(chance.sample(lines, 8)), "target": "de"}, chance.random()
                    )
                )
            else:
                results.append(pool.submit(outcome, server, send, expected))
            memory.append((due, server.memory_mb("VmRSS")))
        counts = Counter(result.result() for result in results)
        print(f"{minutes:g} minutes at {2 * capacity:.1f} requests/s, twice the capacity: {dict(counts)}")
        by_minute = [statistics.median(mb for at, mb in memory if at // 60 == minute) for minute in range(int(minutes))]
        print(f"Median MB by minute: {[round(mb) for mb in by_minute]}; peak {server.memory_mb():.0f}")
        if len(by_minute) > 2:
            print(
                f"Growth from the second minute to the highest later one: {max(by_minute[2:]) / by_minute[1] - 1:.1%}"
            )


def restarts(bundle: Path, lines: list[str], _: float) -> None:
    front, *ports = (free_port() for _ in range(3))
    site = (Path(__file__).parents[1] / "deploy" / "nginx.conf").read_text()
    for written, port in zip((8080, 8001, 8002), (front, *ports), strict=True):
        site = site.replace(f":{written}", f":{port}")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        paths = "".join(
            f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (folder / "nginx.conf").write_text(f"daemon off; pid {folder}/pid; events {{}} http {{ {paths}\n{site} }}")
        nginx = stack.enter_context(subprocess.Popen(["nginx", "-e", folder / "log", "-c", folder / "nginx.conf"]))
        stack.callback(nginx.terminate)
        replicas = [stack.enter_context(Server(bundle, 1, port=port)) for port in ports]
        requests, proxy, stop = mixed_requests(replicas[0], lines, 9), Client(front), threading.Event()

        def keep_asking(seed: int) -> Counter[str]:
            chance = random.Random(seed)
            return Counter(outcome(proxy, *chance.choice(requests)) for _ in range(2000) if not stop.is_set())

        clients = stack.enter_context(ThreadPoolExecutor(12)).map(keep_asking, range(12))
        stack.callback(stop.set)
        exits = []
        for index in (0, 1, 0, 1):
            time.sleep(3)
            replicas[index].process.terminate()
            exits.append(replicas[index].process.wait(60))
            replicas[index] = stack.enter_context(Server(bundle, 1, port=ports[index]))
        stop.set()
        print(f"Four restarts behind nginx, exit statuses {exits}: {dict(sum(clients, Counter()))}")


def main() -> None:
    runs = {run.__name__: run for run in (fairness, worst_cases, hang_up_on_html, slow_uploads, overload, restarts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path, help="one that serves en-de")
    parser.add_argument("source", type=Path, help="at least 1,000 English sentences, one a line")
    parser.add_argument("--minutes", type=float, default=10, help="of overload")
    parser.add_argument("--only", nargs="+", choices=runs, default=list(runs))
    arguments = parser.parse_args()
    for name in arguments.only:
        runs[name](arguments.bundle, arguments.source.read_text("utf-8").splitlines(), arguments.minutes)


if __name__ == "__main__":
    main()
