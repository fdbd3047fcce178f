"""Firefox models for the tests: real ones from ../shared, and Marian's own files with random weights."""

import io
import struct
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
import yaml
from sentencepiece import sentencepiece_model_pb2

from dragoman_export.samples import built_in_sentences
from tests.support.fingerprints import ROOT

SETTINGS = {
    "type": "transformer",
    "dec-cell": "ssru",
    "transformer-decoder-autoreg": "rnn",
    "transformer-ffn-activation": "relu",
    "transformer-ffn-depth": 2,
    "transformer-heads": 8,
    "transformer-guided-alignment-layer": "last",
    "transformer-preprocess": "",
    "transformer-postprocess": "dan",
    "transformer-postprocess-emb": "d",
}


@cache
def _real_models():
    script = ROOT.parent / "shared" / "firefox-models"
    return Path(subprocess.check_output([sys.executable, script], text=True).strip()) if script.exists() else None


def real_model(pair):
    """Give the folder of Mozilla's tiny model for en-pt or pt-en."""
    if not _real_models():
        pytest.skip("../shared/firefox-models is absent")
    return _real_models() / pair


@dataclass(frozen=True)
class Shape:
    width: int
    feed_forward: int
    encoder_layers: int
    decoder_layers: int
    vocabularies: tuple  # their sizes: one if it is shared, or else the source's and the target's


SMALL = Shape(64, 96, 2, 2, (800,))
SMALL_SEPARATE = Shape(128, 64, 1, 3, (704, 904))
# Mozilla's, by their names in the registry.
PUBLISHED = {
    "tiny": Shape(256, 1536, 6, 2, (32_000,)),
    "base-memory": Shape(384, 1536, 6, 4, (32_000,)),
    "base-memory, two vocabularies": Shape(384, 1536, 6, 4, (32_000, 32_000)),
    "base": Shape(512, 2048, 6, 2, (64_000,)),
}


def vocabulary(size, language="en"):
    """Train one as Mozilla now does, with byte fallback and split digits, and fill it up with made-up words."""
    trained = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(built_in_sentences(f"screen/{language}.txt")),
        model_writer=trained,
        vocab_size=700,
        byte_fallback=True,
        split_digits=True,
        user_defined_symbols=["__source__", "__target__"],
        eos_id=0,
        unk_id=1,
        bos_id=-1,
        num_threads=1,
        minloglevel=2,
    )
    model = sentencepiece_model_pb2.ModelProto.FromString(trained.getvalue())
    for index in range(len(model.pieces), size):
        model.pieces.add(piece="▁q" + "".join(chr(ord("a") + int(digit)) for digit in str(index)), score=-20)
    return model.SerializeToString()


def random_tensors(shape, seed=0):
    """The norms' gains have both signs, or the tied output layer would only repeat the last token."""
    chance, width, tensors = np.random.default_rng(seed), shape.width, {}

    def add(name, rows, columns, size):
        tensors[name] = chance.standard_normal((rows, columns), np.float32) * np.float32(size)

    def linear(name, suffix, inputs, outputs, size=0.5):
        add(f"{name}_W{suffix}", inputs, outputs, size * inputs**-0.5)
        add(f"{name}_b{suffix}", 1, outputs, 0.05)

    def norm(name):
        tensors[f"{name}_ln_scale"] = np.float32(chance.uniform(0.8, 1.2, (1, width)) * chance.choice([-1, 1], width))
        add(f"{name}_ln_bias", 1, width, 0.05)

    for side, layers, attention in (
        ("encoder", shape.encoder_layers, "self"),
        ("decoder", shape.decoder_layers, "context"),
    ):
        for layer in (f"{side}_l{index + 1}" for index in range(layers)):
            for part in "qkvo":
                linear(f"{layer}_{attention}", part, width, width, 1.5 if part in "qk" else 0.7)
            norm(f"{layer}_{attention}_Wo")
            linear(f"{layer}_ffn", "1", width, shape.feed_forward)
            linear(f"{layer}_ffn", "2", shape.feed_forward, width)
            norm(f"{layer}_ffn_ffn")
            if side == "decoder":
                add(f"{layer}_rnn_W", width, width, width**-0.5)
                linear(f"{layer}_rnn", "f", width, width, 1)
                norm(f"{layer}_rnn_ffn")
    names = ["Wemb"] if len(shape.vocabularies) == 1 else ["encoder_Wemb", "decoder_Wemb"]
    for name, size in zip(names, shape.vocabularies, strict=True):
        add(name, size, width, 2 * width**-0.5)
    add("decoder_ff_logit_out_b", 1, shape.vocabularies[-1], 0.1)
    # The end token comes now and then. The unknown token and a line feed's byte would always win, if not banned.
    tensors["decoder_ff_logit_out_b"][0, [0, 1, 14]] = [np.log10(shape.vocabularies[-1]) + 1, 20, 20]
    return tensors


def settings_for(shape):
    is_shared = len(shape.vocabularies) == 1
    return SETTINGS | {
        "dim-emb": shape.width,
        "dim-vocabs": [shape.vocabularies[0], shape.vocabularies[-1]],
        "transformer-dim-ffn": shape.feed_forward,
        "enc-depth": shape.encoder_layers,
        "dec-depth": shape.decoder_layers,
        "tied-embeddings-all": is_shared,
        "tied-embeddings": not is_shared,
        "tied-embeddings-src": False,
    }


def model_file(tensors, settings, matrix_type=0x4101):
    """Give the bytes of a model in Marian's binary format, with its matrices in int8 unless told otherwise."""
    items = []
    for name, values in tensors.items():
        if len(values) == 1 or matrix_type == 0x404:
            items.append((name, 0x404, values.shape, values.tobytes()))
            continue
        multiplier = np.float32(127 / np.abs(values).max())
        integers = np.rint((values if name.endswith("Wemb") else values.T) * multiplier).astype(np.int8)
        items.append((name, matrix_type, values.shape, integers.tobytes() + multiplier.tobytes()))
        if name.endswith("Wemb"):  # Marian rounds this scale as if it were an embedding
            items.append((f"{name}_QuantMultA", 0x4101, (1, 1), b"\x7f" + np.float32(127 / 25).tobytes()))
        scale_name = "none" if name == "Wemb" else name
        if not scale_name.endswith("Wemb"):
            items.append((f"{scale_name}_QuantMultA", 0x404, (1, 1), np.float32(25).tobytes()))
    text = yaml.safe_dump(settings).encode() + b"\0"
    items = [(name, kind, shape, content + bytes(-len(content) % 256)) for name, kind, shape, content in items]
    items.append(("special:model.yml", 0x101, (len(text),), text))
    head = struct.pack("<2Q", 1, len(items))
    head += b"".join(
        struct.pack("<4Q", len(name) + 1, kind, len(shape), len(data)) for name, kind, shape, data in items
    )
    head += b"".join(name.encode() + b"\0" for name, *_ in items)
    head += b"".join(np.int32(shape).tobytes() for _, _, shape, _ in items)
    padding = -(len(head) + 8) % 256
    return head + struct.pack("<Q", padding) + bytes(padding) + b"".join(content for *_, content in items)


def make_model(folder, shape=SMALL, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    content = model_file(random_tensors(shape, seed), settings_for(shape))
    (folder / "model.ende.intgemm.alphas.bin").write_bytes(content)
    names = {"vocab": "en"} if len(shape.vocabularies) == 1 else {"srcvocab": "en", "trgvocab": "de"}
    for (name, language), size in zip(names.items(), shape.vocabularies, strict=True):
        (folder / f"{name}.ende.spm").write_bytes(vocabulary(size, language))
    return folder
