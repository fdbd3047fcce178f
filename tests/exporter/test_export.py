import json
import os
import shutil
import signal
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import huggingface_hub.constants
import numpy as np
import pytest

from dragoman import Translator
from dragoman_export import export as export_module
from dragoman_export import quantisation
from dragoman_export.errors import ExportError
from dragoman_export.pairs import parse_pairs
from tests.support.checkpoints import edit_json, edit_weights, load_tokenizer, phrases, read_weights, train_pieces
from tests.support.reference import Reference
from tests.support.zoo import SPECIMENS, export

FAST = ("--precision", "fp32", "--skip_test")


def manifest(bundle):
    return json.loads((bundle / "manifest.json").read_text())


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def copy_of(zoo, tmp_path):
    return lambda name: shutil.copytree(zoo.checkpoint(name), tmp_path / "checkpoint")


@pytest.fixture
def refusal(tmp_path, capsys):
    def run(checkpoint, *flags):
        capsys.readouterr()
        assert export(checkpoint, tmp_path / "out" / "bundle", *flags) == 1
        assert not list((tmp_path / "out").glob("*"))
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run


def test_the_manifest_records_the_source_and_the_proof(zoo):
    found = manifest(zoo.bundle("t5-small", "int8"))
    assert found["format_version"] == 1
    assert (found["source"]["name"], found["source"]["licence"]) == ("google-t5/t5-small", "apache-2.0")
    assert len(found["source"]["revision"]) == 40
    assert [pair["target"] for pair in found["pairs"]] == ["de", "fr", "ro"]
    assert found["verification"]["status"] == "passed"
    assert 0 < found["verification"]["measures"]["divergence"] < 0.02


def test_a_test_sentence_is_shown_with_both_translations(zoo, tmp_path, capsys):
    sentence = phrases(1)[0]
    flags = ["--precision", "fp32", "--test-sentence", sentence]
    assert export(zoo.checkpoint("marian-separate"), tmp_path / "bundle", *flags) == 0
    expected, output = zoo.reference("marian-separate").text(sentence, 48), capsys.readouterr().out
    assert f"{sentence}\n    Transformers: {expected}\n    Dragoman:     {expected}\n" in output
    assert "largest logit difference" in output


def test_skipping_the_test_is_recorded_and_the_bundle_can_move(zoo, tmp_path):
    assert export(zoo.checkpoint("marian"), tmp_path / "bundle", "--skip_test") == 0
    moved = (tmp_path / "bundle").rename(tmp_path / "moved")
    assert manifest(moved)["verification"]["status"] == "skipped"
    with Translator(moved) as translator:
        assert translator.translate("the report", target="pt").text


def test_flags_about_testing_leave_the_graphs_as_they_are(copy_of, tmp_path):
    # Two more decoder layers, of zeros, change no output; but now the usual alignment layer attends to nothing.
    checkpoint = copy_of("m2m100")
    last = {name: tensor for name, tensor in read_weights(checkpoint).items() if ".decoder.layers.1." in name}
    zeros = {name.replace(".1.", f".{layer}."): tensor * 0 for name, tensor in last.items() for layer in (2, 3)}
    edit_weights(checkpoint, zeros)
    edit_json(checkpoint / "config.json", decoder_layers=4)
    found = []
    for flags in ([], ["--skip_test"], ["--test_sentence", "the report"]):
        assert export(checkpoint, tmp_path / "bundle", "--force", "--precision", "fp32", "--pair", "en-de", *flags) == 0
        found.append(manifest(tmp_path / "bundle"))
    assert found[0]["alignment_layer"] in (0, 1)
    assert found[0]["files"] == found[1]["files"] == found[2]["files"]


def test_a_language_without_sentences_is_verified_on_drawn_sequences(zoo, tmp_path):
    assert export(zoo.checkpoint("mt5"), tmp_path / "bundle", "--precision", "fp32", "--pair", "sw-fi") == 0
    measures = manifest(tmp_path / "bundle")["verification"]["measures"]
    assert measures["inputs"] == measures["identical_outputs"] == 32


def test_ruined_quantisation_fails(zoo, monkeypatch, refusal):
    checkpoint = zoo.checkpoint("marian")
    monkeypatch.setattr(quantisation, "_WEIGHT_LIMIT", 1)
    assert "verification failed" in refusal(checkpoint)


def test_quantised_weights_cannot_saturate_a_kernel_without_vnni():
    values, _ = quantisation.quantise_weight(np.random.default_rng(0).standard_normal((64, 32), np.float32))
    assert 2 * 255 * int(np.abs(values).max()) < 2**15


def test_target_tags_become_pairs(zoo, refusal):
    tags = zoo.reference("marian").tokenizer.convert_tokens_to_ids([">>por<<", ">>pob<<"])
    found = {pair["target"]: pair["before"] for pair in manifest(zoo.bundle("marian"))["pairs"]}
    assert found == {"pt": tags[:1], "pt-BR": tags[1:]}
    assert "no target tag for fr" in refusal(zoo.checkpoint("marian"), "--pair", "en-fr")


def test_each_pair_gets_its_own_prefix(zoo, tmp_path):
    flags = ["--pair", "en-es", "--prefix", "to Spanish: ", "--pair", "en-de", "--prefix", "to German: "]
    assert export(zoo.checkpoint("mt5"), tmp_path / "bundle", "--precision", "fp32", *flags) == 0
    found = {pair["target"]: pair["prefix"] for pair in manifest(tmp_path / "bundle")["pairs"]}
    assert found == {"es": "to Spanish: ", "de": "to German: "}


def test_a_language_group_needs_a_pair(copy_of, refusal):
    checkpoint = copy_of("marian")
    edit_json(checkpoint / "tokenizer_config.json", source_lang="gmw")
    assert "--pair" in refusal(checkpoint)


def test_a_checkpoint_that_names_no_pair(zoo, refusal):
    assert "--pair" in refusal(zoo.checkpoint("mt5"))


@pytest.mark.parametrize(
    ("text", "pair"),
    [
        ("en-de", ("en", "de")),
        ("EN-DE", ("en", "de")),
        ("en-pt-BR", ("en", "pt-BR")),
        ("pt-BR-en", ("pt-BR", "en")),
        ("eng_Latn-zho_Hant", ("en", "zh-Hant")),
        ("en:pt-br", ("en", "pt-BR")),
    ],
)
def test_pair_spellings(text, pair):
    (found,) = parse_pairs([text], [])
    assert (found.source, found.target) == pair


@pytest.mark.parametrize(
    ("pairs", "prefixes"), [(["en"], []), (["en-xx"], []), ([], ["a"]), (["en-de", "en-fr"], ["a"])]
)
def test_unclear_pairs(pairs, prefixes):
    with pytest.raises(ExportError, match="--pair"):
        parse_pairs(pairs, prefixes)


def test_an_unknown_architecture_runs_no_remote_code(copy_of, refusal, tmp_path):
    checkpoint, marker = copy_of("marian"), tmp_path / "ran"
    (checkpoint / "custom.py").write_text(f"open({str(marker)!r}, 'w')")
    classes = {"AutoConfig": "custom.Config", "AutoModelForSeq2SeqLM": "custom.Model"}
    edit_json(checkpoint / "config.json", auto_map=classes)
    assert export(checkpoint, tmp_path / "bundle", *FAST) == 0
    edit_json(checkpoint / "config.json", model_type="custom")
    assert "'custom' is not supported; these are: marian, t5, mt5" in refusal(checkpoint)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("name", "weight"),
    [("marian", "model.decoder.layers.1.fc2.weight"), ("marian", "final_logits_bias"), ("mt5", "lm_head.weight")],
)
def test_a_missing_weight(copy_of, refusal, name, weight):
    checkpoint = copy_of(name)
    edit_weights(checkpoint, {weight: None})
    assert f"missing the weight {weight}" in refusal(checkpoint, *SPECIMENS[name].flags)


def test_a_weight_of_the_wrong_shape(copy_of, refusal):
    checkpoint = copy_of("marian")
    edit_json(checkpoint / "config.json", decoder_ffn_dim=8)
    assert "config.json implies" in refusal(checkpoint)


@pytest.mark.parametrize("name", ["pytorch_model.bin", "config.json", "vocab.json", "source.spm"])
def test_a_damaged_or_missing_file(copy_of, refusal, name):
    checkpoint = copy_of("marian")
    (checkpoint / name).write_text("damaged")
    assert str(checkpoint) in refusal(checkpoint)
    (checkpoint / name).unlink()
    assert str(checkpoint) in refusal(checkpoint)


def test_a_vocabulary_of_other_pieces(copy_of, refusal):
    checkpoint = copy_of("marian")
    vocabulary = json.loads((checkpoint / "vocab.json").read_text())
    renamed = {piece if "<" in piece else f"{piece}#": index for piece, index in vocabulary.items()}
    (checkpoint / "vocab.json").write_text(json.dumps(renamed))
    assert "vocabulary does not match the source SentencePiece model" in refusal(checkpoint)


def test_a_vocabulary_larger_than_the_embeddings(copy_of, refusal):
    checkpoint = copy_of("mt5")
    train_pieces(checkpoint / "spiece.model", 340, pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    assert "vocabulary does not match the model" in refusal(checkpoint, "--pair", "en-de")


def test_sentinels_without_embeddings_are_no_mismatch(copy_of, tmp_path):
    checkpoint = copy_of("mt5")
    edit_json(checkpoint / "tokenizer_config.json", extra_ids=100)
    assert export(checkpoint, tmp_path / "bundle", "--precision", "fp32", "--pair", "en-de") == 0


def test_a_vocabulary_far_smaller_than_the_embeddings(copy_of, refusal):
    checkpoint = copy_of("marian-separate")
    model = Reference(checkpoint).model
    model.resize_decoder_token_embeddings(5000)
    model.save_pretrained(checkpoint)
    assert "vocabulary does not match the model" in refusal(checkpoint)


def test_pairs_that_the_model_cannot_tell_apart(zoo, refusal):
    assert "tells en-de from en-fr" in refusal(zoo.checkpoint("mt5"), "--pair", "en-de", "--pair", "en-fr")


def test_a_start_token_outside_the_vocabulary(copy_of, refusal):
    checkpoint = copy_of("marian")
    edit_json(checkpoint / "generation_config.json", decoder_start_token_id=10**6)
    assert "not in the vocabulary" in refusal(checkpoint)


def test_words_that_a_fine_tune_added(copy_of, tmp_path):
    checkpoint = copy_of("marian")
    model, tokenizer = Reference(checkpoint).model, load_tokenizer(checkpoint)
    tokenizer.add_tokens(["Dragoman"])
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    model.config.decoder_vocab_size = len(tokenizer)
    model.save_pretrained(checkpoint)
    tokenizer.save_pretrained(checkpoint)
    assert export(checkpoint, tmp_path / "bundle", "--precision", "fp32", "--test_sentence", "the Dragomans will") == 0


def test_a_refused_download(monkeypatch, refusal):
    class Refuse(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(403)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Refuse) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        line = refusal("example/private-model")
        hub.shutdown()
    assert "example/private-model" in line
    assert "403" in line


def test_replacing_a_bundle_needs_force(zoo, bundle_copy, capsys):
    checkpoint = zoo.checkpoint("marian-separate")
    (bundle_copy / "manifest.json").write_text("damaged")
    assert export(checkpoint, bundle_copy, *FAST) == 1
    assert "--force" in capsys.readouterr().err
    assert export(checkpoint, bundle_copy, *FAST, "--force") == 0
    assert manifest(bundle_copy)["source"]["name"] == "marian-separate"
    assert list(bundle_copy.parent.iterdir()) == [bundle_copy]


def test_a_folder_with_anything_else_is_never_replaced(zoo, bundle_copy):
    (bundle_copy / "notes.txt").write_text("mine")
    before = contents(bundle_copy.parent)
    for folder in (bundle_copy, bundle_copy.parent):
        assert export(zoo.checkpoint("marian"), folder, *FAST, "--force") == 1
    assert contents(bundle_copy.parent) == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_export_leaves_the_old_bundle_and_nothing_else(zoo, bundle_copy, monkeypatch, number):
    checkpoint, before = zoo.checkpoint("marian-separate"), contents(bundle_copy.parent)
    monkeypatch.setattr(export_module, "verify", lambda *_: os.kill(os.getpid(), number) or signal.pause())
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    try:
        assert export(checkpoint, bundle_copy, "--force") == 130
    finally:
        signal.signal(signal.SIGINT, previous)
    assert contents(bundle_copy.parent) == before
