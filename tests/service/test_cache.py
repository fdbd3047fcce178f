import pytest

from dragoman import Translator
from dragoman.engine.scheduling.scheduler import Scheduler


@pytest.fixture
def sentences_run(monkeypatch):
    """Gives how many sentences have reached the engine since it was last called."""
    submit, counts = Scheduler.submit, []

    def counting(scheduler, model, tasks, **options):
        counts.append(len(tasks))
        return submit(scheduler, model, tasks, **options)

    monkeypatch.setattr(Scheduler, "submit", counting)
    return lambda: sum(counts.pop() for _ in list(counts))


def test_repeats_in_a_request_run_once_even_without_a_cache(zoo, sentences_run):
    with Translator(zoo.bundle("marian"), cache_size=0) as translator:
        sentences_run()
        for _ in range(2):
            first, other, again = translator.translate(["the report", "oil", "the report"], target="pt", raw=True)
            assert first == again != other
            assert sentences_run() == 2


def test_the_key_holds_the_model_the_pair_and_the_options(zoo, tmp_path, sentences_run):
    for name in "ab":
        (tmp_path / name).symlink_to(zoo.bundle("marian"))
    base = {"q": "the report", "target": "pt", "model": "a", "raw": True}
    with Translator(tmp_path) as translator:
        sentences_run()
        for change in ({}, {"target": "pt-BR"}, {"model": "b"}, {"max_tokens": 2}):
            first = translator.translate(**base | change)
            assert sentences_run() == 1
            assert translator.translate(**base | change) == first
            assert sentences_run() == 0


def test_the_least_recently_used_sentence_makes_room(zoo, sentences_run):
    with Translator(zoo.bundle("marian"), cache_size=2) as translator:
        sentences_run()
        ran = [(translator.translate(text, target="pt", raw=True), sentences_run())[1] for text in "abacab"]
    assert ran == [1, 1, 0, 1, 0, 1]


def test_repeats_in_different_windows_run_once(zoo, sentences_run):
    with Translator(zoo.bundle("t5-small", "int8"), cache_size=0) as translator:
        sentences_run()
        assert translator.translate("Hello world!", target="de").text == "Hallo Welt!"
        once = sentences_run()
        assert translator.translate("Hello world!\n" * 3000, target="de").text == "Hallo Welt!\n" * 3000
        assert sentences_run() == once
