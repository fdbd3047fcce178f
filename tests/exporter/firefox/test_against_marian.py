"""The NumPy pass and our fp32 engine against Marian itself, token for token."""

from collections import Counter

import pytest

from dragoman.bundle.files import open_bundle
from dragoman.engine.model import load_model
from dragoman.engine.task import Task
from dragoman_export.pairs import PairOption
from dragoman_export.samples import built_in_sentences
from dragoman_export.sources.firefox.files import read_folder
from dragoman_export.sources.firefox.model import load_folder
from tests.support import firefox
from tests.support.engine import outcomes
from tests.support.marian import LENGTH_FACTOR, marian_pieces
from tests.support.zoo import export, shared_data

pytestmark = pytest.mark.slow

# Bytes, digits, a symbol of the vocabulary's own, and what normalising changes.
ODD_LINES = ["Dvořák paid 1,250 € 🙂", "東京 is big", "__source__ and </s> <unk>", "ﬁne  ＡＢＣ\u00a0spaces", "."]


def compare(folder, bundle, lines, scratch, batch=1):
    """Check both against Marian, and give its outputs."""
    reference = load_folder(str(folder), None, [PairOption("en", "de")]).reference
    model = load_model(open_bundle(bundle), 1)
    sources = [model.source_ids(line, model.manifest.pairs[0]) for line in lines]
    tasks = [Task(source, LENGTH_FACTOR * len(source)) for source in sources]
    ours = [list(outcome[0].tokens) for outcome in outcomes(model, tasks)]
    numpy = {index: [token for token in output if token] for index, output, _ in reference.translate(tasks, traced=0)}
    expected, spell = marian_pieces(folder, lines, scratch, batch), reference.vocabularies.target.id_to_piece
    assert [spell(output) for output in ours] == expected
    assert [spell(numpy[index]) for index in range(len(lines))] == expected
    return expected


@pytest.mark.parametrize("pair", ["en-pt", "pt-en"])
def test_real_weights_on_news(zoo, pair, tmp_path):
    lines = shared_data(f"ntrex/{pair[:2]}.txt").read_text("utf-8-sig").splitlines()[:500]
    outputs = compare(firefox.real_model(pair), zoo.bundle(f"firefox-{pair}"), lines + ODD_LINES, tmp_path, batch=32)
    assert len({tuple(output) for output in outputs}) > 490


@pytest.mark.parametrize("shape", firefox.PUBLISHED)
def test_random_weights_in_each_published_shape(shape, tmp_path):
    folder = firefox.make_model(tmp_path / "model", firefox.PUBLISHED[shape])
    assert export(folder, tmp_path / "bundle", "--pair", "en-de", "--precision", "fp32") == 0
    lines = built_in_sentences("en.txt")[:15] + ODD_LINES
    outputs = compare(folder, tmp_path / "bundle", lines, tmp_path)
    assert len({tuple(output) for output in outputs}) > 15
    assert len({piece for output in outputs for piece in output}) > 100


@pytest.mark.parametrize("shape", [firefox.SMALL, firefox.SMALL_SEPARATE], ids=["one-vocabulary", "two-vocabularies"])
def test_another_reader_of_the_binary_format_finds_the_same_model_in_our_files(shape, tmp_path):
    """Marian gets the tensors through our reader, so it can't tell whether our reader and writer share a mistake."""
    import fxtranslate

    folder = firefox.make_model(tmp_path, shape)
    tensors = firefox.random_tensors(shape)
    tensors["decoder_ff_logit_out_b"][0, :300] = -20  # no end token, byte or symbol, on which the two differ
    next(folder.glob("model*")).write_bytes(firefox.model_file(tensors, firefox.settings_for(shape)))
    files, reference = read_folder(folder), load_folder(str(folder), None, [PairOption("en", "de")]).reference
    other = fxtranslate.Translator(
        files.model.content, files.source_vocabulary.content, files.target_vocabulary.content
    )
    lines = built_in_sentences("en.txt")
    tasks = [Task(tuple(reference.source_ids(line, None)), max_tokens=3) for line in lines]
    starts = {index: reference.target_text(output) for index, output, _ in reference.translate(tasks, traced=0)}
    assert max(Counter(starts.values()).values()) < len(lines) / 4
    # It computes in int8, and so parts ways at close calls. With a misread tensor it would agree on next to none.
    assert sum(other.translate(line).startswith(starts[index]) for index, line in enumerate(lines)) > len(lines) / 2
