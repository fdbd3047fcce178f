"""Counts the sentences of a file on which an fp32 bundle's raw output equals Transformers'."""

import argparse
import sys
from pathlib import Path

import torch
import transformers

from dragoman import Translator
from dragoman.bundle.files import open_bundle
from dragoman_export.sources.huggingface.generation import drop_unsupported_settings

_BATCH = 8
_MAX_TOKENS = 256


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path, help="an fp32 T5 or BART bundle, exported from the hub")
    parser.add_argument("source", type=Path, help="one sentence a line")
    parser.add_argument("--sentences", type=int, default=300, help="shared out among the bundle's pairs")
    parser.add_argument("--beam-size", type=int, default=1)
    arguments = parser.parse_args()

    manifest = open_bundle(arguments.bundle).manifest
    name, revision = manifest.source.name, manifest.source.revision
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, revision=revision, dtype=torch.float32)
    drop_unsupported_settings(model)
    lines = arguments.source.read_text("utf-8").splitlines()[: arguments.sentences]
    identical = 0
    with Translator(arguments.bundle) as translator:
        for offset, pair in enumerate(manifest.pairs):
            texts = sorted(lines[offset :: len(manifest.pairs)], key=len)
            found = translator.translate(
                texts, pair.source, pair.target, raw=True, beam_size=arguments.beam_size, max_tokens=_MAX_TOKENS
            )
            expected = []
            for first in range(0, len(texts), _BATCH):
                prompts = [pair.prefix + text for text in texts[first : first + _BATCH]]
                inputs = tokenizer(prompts, padding=True, return_tensors="pt")
                output = model.generate(**inputs, num_beams=arguments.beam_size, max_new_tokens=_MAX_TOKENS)
                expected += tokenizer.batch_decode(output, skip_special_tokens=True, clean_up_tokenization_spaces=False)
            for text, ours, theirs in zip(texts, found, expected, strict=True):
                identical += ours.text == theirs
                if ours.text != theirs:
                    print(f"{text}\n  Transformers: {theirs}\n  Dragoman:     {ours.text}")
    print(f"{identical} of {len(lines)} identical")
    return identical != len(lines)


if __name__ == "__main__":
    sys.exit(main())
