"""The models that are measured, converted for each contender."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

_OPUS_VOCABULARY = 58101  # opus-mt-en-de's


@dataclass(frozen=True)
class Subject:
    checkpoint: str
    folder: Path
    forced_tokens: int = 0  # every output has this length; 0 lets the model stop by itself
    share_of_sentences: float = 1  # of each workload's; a large model gets fewer

    @property
    def max_tokens(self) -> int:
        return self.forced_tokens or 256

    def bundle(self, precision: str) -> Path:
        path = self.folder / precision
        if not path.exists() or (precision == "int8" and not (path / "fused").exists()):
            flags = ["--model_name", self.checkpoint, "--output_dir", path, "--precision", precision, "--force"]
            run_module("dragoman_export", *flags)
        return path

    def converted(self) -> Path:
        path = self.folder / "ctranslate2"
        if not path.exists():
            run_module("ctranslate2.converters.transformers", "--model", self.checkpoint, "--output_dir", path)
        return path


def run_module(module: str, *arguments: object) -> None:
    subprocess.run([sys.executable, "-m", module, *map(str, arguments)], check=True, stdout=sys.stderr)


def opus_shape(folder: Path, lines: list[str], target: str) -> Subject:
    """OPUS-MT base with random weights. It never ends a sentence, so both contenders produce the same length."""
    checkpoint = folder / "checkpoint"
    if not (checkpoint / "model.safetensors").exists():
        _make_opus_shape(checkpoint, lines, target)
    return Subject(str(checkpoint), folder, forced_tokens=32)


def _make_opus_shape(folder: Path, lines: list[str], target: str) -> None:
    import sentencepiece
    import torch
    import transformers

    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "source.spm").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=file, vocab_size=4000, hard_vocab_limit=False, minloglevel=2
        )
    (folder / "target.spm").write_bytes((folder / "source.spm").read_bytes())
    cutter = sentencepiece.SentencePieceProcessor(str(folder / "source.spm"))
    pieces = ["</s>", "<unk>", *map(cutter.id_to_piece, range(3, len(cutter)))]
    pieces += [f"▁w{index}" for index in range(len(pieces), _OPUS_VOCABULARY - 1)] + ["<pad>"]
    (folder / "vocab.json").write_text(json.dumps({piece: index for index, piece in enumerate(pieces)}))
    settings = {"tokenizer_class": "MarianTokenizer", "source_lang": "en", "target_lang": target}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))

    torch.manual_seed(0)
    sizes = {"layers": 6, "attention_heads": 8, "ffn_dim": 2048}
    config = transformers.MarianConfig(
        vocab_size=_OPUS_VOCABULARY,
        d_model=512,
        max_position_embeddings=512,
        activation_function="swish",
        scale_embedding=True,
        forced_eos_token_id=None,
        **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()},
    )
    model = transformers.MarianMTModel(config)
    model.final_logits_bias.normal_(std=0.1)
    model.final_logits_bias[0, [config.eos_token_id, config.pad_token_id]] = -100
    model.save_pretrained(folder)
