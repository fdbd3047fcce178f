"""More models than fit in memory, as users meet them. Each bundle is a copy of a tiny one, named after its pair."""

import gc
import logging
import os
import random
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from dragoman import BundleError, Translator
from dragoman.bundle.manifest import WEIGHTS_FILE
from dragoman.cli import main
from dragoman.engine.model import Model
from dragoman.engine.pool import eviction, solo_sessions
from tests.support import faulty
from tests.support.bundles import folder_of_pairs, room_for
from tests.support.server import metric, serve, wait_until
from tests.support.zoo import ALL_KERNELS

TEXT = "the report"


@pytest.fixture
def models(zoo, tmp_path):
    return folder_of_pairs(zoo.bundle("mt5"), tmp_path / "models", "en-de", "en-fr", "en-it", "es-en")


@pytest.fixture
def start(models, tmp_path):
    """A server with room for so many models. An ENDLESS request goes on until `open_gate`."""

    @contextmanager
    def running(room):
        flags = ("--model-memory", room_for(room, models / "en-de"), "--threads", 2, "--cache-size", 0)
        options = {"env": {"GATE": str(tmp_path / "gate")}, "program": ("-m", "tests.support.faulty")}
        with ThreadPoolExecutor(8) as pool, serve(models, *flags, **options) as server:
            server.open_gate = (tmp_path / "gate").touch
            server.later = lambda **fields: pool.submit(server.translate, TEXT, raw=True, **fields)
            server.loaded = lambda: {name for name, loaded in server.models().items() if loaded}
            yield server

    return running


def loads(caplog):
    return [record.args[0] for record in caplog.records if record.msg.startswith("loaded ")]


def test_what_fits_is_loaded_and_the_least_recently_used_makes_room(start):
    with start(room=2) as server:
        assert server.models() == {"en-de": True, "en-fr": True, "en-it": False, "es-en": False}
        assert "it" in next(one["targets"] for one in server.get("/languages").json() if one["code"] == "es")
        expected = server.translate(TEXT, source="en", target="de").json()
        assert server.translate(TEXT, source="en", target="it").json() == expected
        assert server.loaded() == {"en-de", "en-it"}
        assert server.post("/score", json={"q": TEXT, "candidates": ["a"], "model": "en-fr"}).status_code == 200
        assert server.loaded() == {"en-it", "en-fr"}
        assert (metric(server, "model_loads_total"), metric(server, "model_evictions_total")) == (4, 2)
        assert metric(server, "model_memory_bytes", model="en-de") == 0
        assert 0 < metric(server, "model_memory_bytes") <= metric(server, "model_budget_bytes")


def test_a_request_keeps_its_model_while_another_waits_for_room(start):
    with start(room=1) as server:
        held = server.later(model="en-de", max_tokens=faulty.ENDLESS)
        wait_until(lambda: metric(server, "running_rows") == 1)
        cold = server.later(model="en-fr")
        wait_until(lambda: metric(server, "queue_characters") == 2 * len(TEXT))
        assert server.later(model="en-de").result().status_code == 200
        assert (server.loaded(), cold.done()) == ({"en-de"}, False)
        server.open_gate()
        assert (held.result().status_code, cold.result().status_code) == (200, 200)
        assert server.loaded() == {"en-fr"}


def test_a_cold_request_takes_the_room_of_short_requests_and_not_of_a_long_request(start):
    with start(room=2) as server:
        held = server.later(model="en-de", max_tokens=faulty.ENDLESS)
        wait_until(lambda: metric(server, "running_rows") == 1)
        enough = threading.Event()

        def keep_asking():
            while not enough.is_set():
                server.later(model="en-fr").result()

        with ThreadPoolExecutor(4) as clients:
            for _ in range(4):
                clients.submit(keep_asking)
            try:
                assert (server.later(model="en-it").result(60).status_code, held.done()) == (200, False)
            finally:
                enough.set()
                server.open_gate()


def test_a_pivot_works_with_room_for_one_model(start):
    with start(room=1) as server:
        asked = [server.later(source="es", target=target) for target in ("de", "fr", "it", "en") * 2]
        assert [one.result().status_code for one in asked] == [200] * 8
        assert server.later(source="es", target="de").result().status_code == 200
        wait_until(lambda: len(server.loaded()) == 1)


def test_clients_of_two_models_take_turns_and_neither_starves(models, caplog, monkeypatch):
    monkeypatch.setattr(eviction, "_SHORTEST_TURN_SECONDS", 0.5)
    answered, enough = {"de": 0, "fr": 0}, threading.Event()

    def keep_asking(target):
        while not enough.is_set():
            translator.translate(TEXT, "en", target, raw=True, max_tokens=2)
            answered[target] += 1

    room = room_for(1, models / "en-de")
    with (
        caplog.at_level(logging.INFO),
        Translator(models, threads=2, cache_size=0, model_memory=room) as translator,
        ThreadPoolExecutor(4) as pool,
    ):
        clients = [pool.submit(keep_asking, target) for target in ("de", "de", "de", "fr")]
        try:
            wait_until(lambda: len(loads(caplog)) >= 4)
        finally:
            enough.set()
        for client in clients:
            client.result()
    assert min(answered.values()) > 3 * len(loads(caplog))


def test_a_random_mix_gives_the_answers_of_a_roomy_server_and_frees_what_it_unloads(models, monkeypatch):
    def in_memory():
        return sum(type(thing) is Model for thing in gc.get_objects())

    monkeypatch.setattr(eviction, "_SHORTEST_TURN_SECONDS", 0.05)
    pairs = [(source, target) for source in ("en", "es") for target in ("de", "fr", "it")]
    with Translator(models) as roomy:
        expected = {pair: roomy.translate(TEXT, *pair) for pair in pairs}
    gc.collect()
    before, asked = in_memory(), random.Random(0).choices(pairs, k=100)
    with Translator(models, threads=2, cache_size=0, model_memory=room_for(2, models / "en-de")) as translator:
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(lambda pair: translator.translate(TEXT, *pair), asked))
        assert answers == [expected[pair] for pair in asked]
        assert in_memory() <= before + 2


def test_the_cache_outlasts_an_eviction(models):
    with serve(models, "--model-memory", 0.001) as server:
        for name in ("en-de", "en-fr", "en-de"):
            assert server.translate(TEXT, model=name, raw=True).status_code == 200
        assert metric(server, "model_loads_total", model="en-de") == 2
        assert metric(server, "cache_hits_total", model="en-de") == 1


@pytest.mark.parametrize("kernels", ALL_KERNELS)
def test_threads_do_not_multiply_and_go_to_the_models_in_use(zoo, tmp_path, monkeypatch, kernels):
    def threads():
        return len(os.listdir("/proc/self/task"))  # noqa: PTH208

    bundle, targets = zoo.bundle("t5-small", "int8"), ("de", "fr", "it", "es")
    for target in targets:
        (tmp_path / target).symlink_to(bundle)
    gc.collect()
    before = threads()
    with Translator(tmp_path, threads=4, cache_size=0, kernels=kernels) as translator:
        # Four workers, the pool and the rescan; and three more for each graph of two models.
        limit = before + 6 + 2 * 2 * 3
        assert threads() <= limit
        backends = {model.name: model.leased.backend for model in translator._service().pool.loaded}
        assert backends["it"].solo_sessions is backends["it"].busy_sessions
        monkeypatch.setattr(solo_sessions, "_IDLE_SECONDS", 0.3)

        def has_all_threads(name):
            assert translator.translate("Hello world!", target="de", model=name).text == "Hallo Welt!"
            return backends[name].solo_sessions is not backends[name].busy_sessions

        for name in ("de", "it", "fr", "de"):
            wait_until(lambda name=name: has_all_threads(name))
            assert has_all_threads(name)
            wait_until(lambda: threads() <= limit)


def test_the_command_loads_only_what_it_uses(models, tmp_path, caplog):
    (tmp_path / "in.txt").write_text(TEXT)
    with caplog.at_level(logging.INFO):
        assert main(["translate", str(tmp_path / "in.txt"), "--models", str(models), "--source=es", "--target=it"]) == 0
    assert loads(caplog) == ["es-en", "en-it"]


@pytest.mark.parametrize("name", ["decoder.onnx", "tokenizer.json"])
def test_a_damaged_bundle_stops_the_start_even_if_it_would_not_be_loaded(models, name):
    (models / "es-en" / name).write_bytes(b"cut")
    with pytest.raises(BundleError, match=f"es-en/{name}"):
        Translator(models, model_memory=0.001)


def test_weights_that_were_cut_off_stop_the_start_even_if_they_would_not_be_loaded(zoo, tmp_path):
    (tmp_path / "a").symlink_to(zoo.bundle("mt5"))
    weights = shutil.copytree(zoo.bundle("t5-small", "int8"), tmp_path / "b") / WEIGHTS_FILE
    os.truncate(weights, weights.stat().st_size - 1)
    with pytest.raises(BundleError, match="is cut off"):
        Translator(tmp_path, model_memory=0.001)


EXITS_WHILE_LOADING = """
import sys, threading, time
from dragoman import Translator
from dragoman.engine.pool import loader

translator, began, load_model = Translator(sys.argv[1], model_memory=0.001), threading.Event(), loader.load_model

def slowly(*arguments, **options):
    began.set()
    time.sleep(0.5)
    model = load_model(*arguments, **options)
    print("loaded")
    return model

loader.load_model = slowly
threading.Thread(target=translator.translate, args=("1", "es", "en"), daemon=True).start()
began.wait()
"""


def test_python_waits_for_a_load_before_it_exits(models):
    """A thread that is inside ONNX Runtime at that moment aborts the process."""
    ended = subprocess.run([sys.executable, "-c", EXITS_WHILE_LOADING, models], capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (0, "loaded\n"), ended.stderr
