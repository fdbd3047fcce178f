"""Tiny checkpoints of each family, saved as the hub stores them, and one published checkpoint.

Random weights emit one token for ever, which hides mask and position faults. So each model is trained for a few
seconds to copy its input, and its output then depends on every source token and on its own position.

Training rounds differently on each kind of CPU, so the weights differ too: no test may rely on one model's luck.
"""

import io
import json
import math
import random
import shutil
import warnings
from importlib import resources
from types import SimpleNamespace

import huggingface_hub
import safetensors.torch
import sentencepiece
import tokenizers
import torch
import transformers
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M100_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

CORPUS = [
    line
    for name in ("en", "de", "fr")
    for line in (resources.files("dragoman_export") / "sentences" / f"{name}.txt").read_text("utf-8").splitlines()
]
WORDS = sorted({word for line in CORPUS[:14] for word in line.split()})


def phrases(count, seed=0, longest=6):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randint(1, longest))) for _ in range(count)]


def train_pieces(path, size=300, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS),
        model_writer=model,
        vocab_size=size,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    path.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(str(path))
    return [processor.id_to_piece(index) for index in range(size)]


def load_tokenizer(folder, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*sacremoses")
        return transformers.AutoTokenizer.from_pretrained(folder, **options)


def train(model, tokenizer, prefixes=("",), steps=200, batch=24, rows=None):
    """If the model has only some of the tokenizer's tokens, `rows` gives the model's id for each of the tokenizer's."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # quicker at this size
    optimiser = torch.optim.Adam(model.parameters(), lr=4e-3, fused=True)
    for step in range(steps):
        texts, prefix = phrases(batch, seed=1000 + step, longest=4), prefixes[step % len(prefixes)]
        # A second prefix asks for something else, so that a wrong prefix shows.
        targets = texts if prefix == prefixes[0] else [f"the {text}" for text in texts]
        inputs = tokenizer([prefix + text for text in texts], text_target=targets, padding=True, return_tensors="pt")
        is_padding = inputs["labels"] == tokenizer.pad_token_id
        if rows is not None:
            inputs["input_ids"], inputs["labels"] = rows[inputs["input_ids"]], rows[inputs["labels"]]
        inputs["labels"][is_padding] = -100
        model(**inputs).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
    torch.set_num_threads(threads)
    return model.eval()


def save_as_bin(model, folder, dtype=torch.float32):
    model.save_pretrained(folder)
    (folder / "model.safetensors").unlink()
    torch.save({name: tensor.to(dtype) for name, tensor in model.state_dict().items()}, folder / "pytorch_model.bin")


def edit_json(path, **changes):
    """Set keys of a JSON file; None removes one."""
    content = json.loads(path.read_text("utf-8")) | changes
    path.write_text(json.dumps({key: value for key, value in content.items() if changes.get(key, 0) is not None}))


def read_weights(folder):
    if (folder / "model.safetensors").exists():
        return safetensors.torch.load((folder / "model.safetensors").read_bytes())
    return torch.load(folder / "pytorch_model.bin")


def edit_weights(folder, changes):
    """Set a checkpoint's tensors by name; None removes one."""
    weights = {name: tensor.clone() for name, tensor in (read_weights(folder) | changes).items() if tensor is not None}
    if (folder / "model.safetensors").exists():
        safetensors.torch.save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    else:
        torch.save(weights, folder / "pytorch_model.bin")


def _marian_vocabulary(pieces, seed, tags=()):
    """Numbered unlike SentencePiece's, with the end token somewhere in the middle and the pad last."""
    pieces = sorted(set(pieces) - {"<s>", "</s>", "<unk>"})
    random.Random(seed).shuffle(pieces)
    ordered = [*pieces[:7], "</s>", "<unk>", *pieces[7:], *tags]
    return {piece: index for index, piece in enumerate([*ordered, "<pad>"])}


def _marian_model(tokenizer, target_size=None, width=48, **options):
    torch.manual_seed(0)
    pad, end = tokenizer.pad_token_id, tokenizer.eos_token_id
    config = transformers.MarianConfig(
        vocab_size=tokenizer.vocab_size,
        decoder_vocab_size=target_size or tokenizer.vocab_size,
        d_model=width,
        encoder_layers=2,
        decoder_layers=2,
        encoder_attention_heads=4,
        decoder_attention_heads=2,
        encoder_ffn_dim=96,
        decoder_ffn_dim=64,
        max_position_embeddings=160,
        scale_embedding=True,
        dropout=0.0,
        init_std=0.08,
        pad_token_id=pad,
        decoder_start_token_id=pad,
        eos_token_id=end,
        forced_eos_token_id=end,
        **options,
    )
    model = transformers.MarianMTModel(config)
    model.final_logits_bias.normal_(std=1.0)
    model.generation_config.update(bad_words_ids=[[pad]], num_beams=4, max_length=160, renormalize_logits=True)
    return model


def _boost_pad(model):
    """As in OPUS-MT, where only the ban keeps the pad token out of translations.

    It takes so much of the probability that renormalising after the ban changes many of beam search's outputs.
    """
    model.final_logits_bias[0, model.config.pad_token_id] += 15


def _write_marian_tokenizer(folder, vocabulary, **settings):
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "MarianTokenizer", **settings}))


def make_marian(folder):
    """The base kind, with target tags: swish, one vocabulary, and fp32 weights in a .bin file."""
    pieces = train_pieces(folder / "source.spm") + train_pieces(folder / "target.spm")
    tags = [">>por<<", ">>pob<<"]
    _write_marian_tokenizer(folder, _marian_vocabulary(pieces, 0, tags), source_lang="eng", target_lang="por")
    tokenizer = load_tokenizer(folder)
    model = train(_marian_model(tokenizer, activation_function="swish"), tokenizer, [f"{tag} " for tag in tags], 400)
    _boost_pad(model)
    save_as_bin(model, folder)
    (folder / "README.md").write_text("---\nlicense: cc-by-4.0\n---\n")


def make_marian_separate(folder):
    """Separate vocabularies and embeddings, ReLU, and fp16 weights in safetensors."""
    source, target = train_pieces(folder / "source.spm"), train_pieces(folder / "target.spm", 340)
    vocabulary = _marian_vocabulary(source, 0)
    target_vocabulary = _marian_vocabulary(target, 1)
    # Transformers assumes one pad id for both sides.
    displaced = next(piece for piece, index in target_vocabulary.items() if index == vocabulary["<pad>"])
    target_vocabulary |= {displaced: target_vocabulary["<pad>"], "<pad>": vocabulary["<pad>"]}
    (folder / "target_vocab.json").write_text(json.dumps(target_vocabulary))
    _write_marian_tokenizer(folder, vocabulary, source_lang="en", target_lang="de", separate_vocabs=True)
    tokenizer = load_tokenizer(folder)
    model = _marian_model(
        tokenizer, len(target_vocabulary), activation_function="relu", share_encoder_decoder_embeddings=False
    )
    train(model, tokenizer).half().save_pretrained(folder)


def make_marian_opus(folder, tokenizer_folder):
    """A real OPUS-MT tokenizer.

    Training its whole vocabulary would take a minute, so a model of the tokens that occur is trained and then widened.
    """
    for name in ("source.spm", "target.spm", "vocab.json", "tokenizer_config.json"):
        shutil.copyfile(tokenizer_folder / name, folder / name)
    tokenizer = load_tokenizer(folder)
    tags, text = [">>por<< ", ">>pob<< "], " ".join(["the", *WORDS])
    encoded = [tokenizer(tag + text, text_target=text) for tag in tags]
    used = sorted({tokenizer.pad_token_id, *(token for one in encoded for token in one.input_ids + one.labels)})
    rows, spare = torch.zeros(tokenizer.vocab_size, dtype=torch.long), 200
    rows[used] = torch.arange(len(used))
    pad, end = rows[[tokenizer.pad_token_id, tokenizer.eos_token_id]].tolist()
    few_tokens = SimpleNamespace(vocab_size=len(used) + spare, pad_token_id=pad, eos_token_id=end)
    narrow, model = (_marian_model(one, width=32, activation_function="relu") for one in (few_tokens, tokenizer))
    train(narrow, tokenizer, tags, steps=300, batch=12, rows=rows)
    _widen(narrow, model, used)
    model.save_pretrained(folder)


@torch.no_grad()
def _widen(narrow, model, used):
    """Copy a model's weights into one with more tokens. Its first rows become the tokens in `used`.

    Its other rows never occurred in training. The new tokens move as far as those did, and share their probability.
    """
    trained, embedding = narrow.get_input_embeddings().weight, model.get_input_embeddings().weight
    weights = model.state_dict()
    for name, tensor in narrow.state_dict().items():
        if tensor.shape == weights[name].shape:
            weights[name].copy_(tensor)
    embedding += trained[len(used) :].mean(0)
    embedding[used] = trained[: len(used)]
    model.final_logits_bias -= math.log(len(embedding) / (len(trained) - len(used)))
    model.final_logits_bias[0, used] = narrow.final_logits_bias[0, : len(used)]


def make_untrained_marian(folder, source_lang, target_lang, tags=()):
    """For what depends only on a checkpoint's languages and tags."""
    pieces = train_pieces(folder / "source.spm") + train_pieces(folder / "target.spm")
    vocabulary = _marian_vocabulary(pieces, 0, tags)
    _write_marian_tokenizer(folder, vocabulary, source_lang=source_lang, target_lang=target_lang)
    _marian_model(load_tokenizer(folder)).save_pretrained(folder)


def make_untrained_madlad(folder):
    """A T5 whose tokens begin <unk>, <s>, </s>, and whose one embedding is stored under the decoder's name."""
    train_pieces(folder / "spiece.model", user_defined_symbols=["<2de>", "<2fr>"])
    settings = {"tokenizer_class": "T5Tokenizer", "extra_ids": 0, "pad_token": "<s>"}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    torch.manual_seed(0)
    sizes = {"vocab_size": 300, "d_model": 48, "d_kv": 16, "num_heads": 2, "d_ff": 64, "num_layers": 2}
    tokens = {"decoder_start_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    model = transformers.T5ForConditionalGeneration(transformers.T5Config(**sizes, **tokens))
    model.save_pretrained(folder)
    embedding = model.shared.weight.detach()
    stored = {"decoder.embed_tokens.weight": embedding, "lm_head.weight": torch.randn_like(embedding) * 0.1}
    edit_weights(folder, {"shared.weight": None, **stored})
    edit_json(folder / "config.json", tie_word_embeddings=False, scale_decoder_outputs=None)


def make_mt5(folder):
    """Gated, with its own output layer, heads that don't add up to the width, and bf16 weights in a .bin file."""
    train_pieces(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    (folder / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "T5Tokenizer", "extra_ids": 0}))
    torch.manual_seed(0)
    config = transformers.MT5Config(
        vocab_size=304, d_model=48, d_kv=16, num_heads=2, d_ff=64, num_layers=3, num_decoder_layers=2, dropout_rate=0.0
    )
    model = transformers.MT5ForConditionalGeneration(config)
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) * 0.1)
    save_as_bin(train(model, load_tokenizer(folder), ["to German: "]), folder, torch.bfloat16)
    edit_json(folder / "config.json", tie_word_embeddings=False)


def _bart_layout_model(config_class, size, **options):
    torch.manual_seed(0)
    sizes = {"layers": 2, "attention_heads": 3, "ffn_dim": 64, "layerdrop": 0.0}
    config = config_class(
        vocab_size=size,
        d_model=48,
        max_position_embeddings=160,
        dropout=0.0,
        attention_dropout=0.0,
        init_std=0.08,
        **{f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in sizes.items()},
        **options,
    )
    return transformers.AutoModelForSeq2SeqLM.from_config(config)


def _save_multilingual(folder, tokenizer, size):
    model = train(_bart_layout_model(transformers.M2M100Config, size), tokenizer)
    model.generation_config.update(num_beams=5, early_stopping=True, length_penalty=0.8)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def _fairseq_vocabulary(path):
    pieces = train_pieces(path, model_type="bpe")
    return {piece: index for index, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *pieces[3:]])}


def make_m2m100(folder):
    vocabulary = _fairseq_vocabulary(folder / "sentencepiece.bpe.model")
    (folder / "vocab.json").write_text(json.dumps(vocabulary))
    codes = [f"__{code}__" for code in M2M100_CODES["m2m100"]]
    files = (str(folder / "vocab.json"), str(folder / "sentencepiece.bpe.model"))
    _save_multilingual(
        folder,
        transformers.M2M100Tokenizer(*files, additional_special_tokens=codes, src_lang="en", tgt_lang="de"),
        len(vocabulary) + 108,
    )


def make_nllb_tokenizer(folder):
    _fairseq_vocabulary(folder / "sentencepiece.bpe.model")
    return transformers.NllbTokenizer.from_pretrained(
        folder, extra_special_tokens=NLLB_CODES, src_lang="eng_Latn", tgt_lang="deu_Latn"
    )


def make_nllb(folder):
    tokenizer = make_nllb_tokenizer(folder)
    _save_multilingual(folder, tokenizer, len(tokenizer) + 2)
    (folder / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")


def make_mbart(folder):
    """mBART-50's many-to-many kind: a SentencePiece model alone, whose class only config.json names."""
    train_pieces(folder / "sentencepiece.bpe.model")  # a unigram model, despite its name
    (folder / "tokenizer_config.json").write_text(json.dumps({"src_lang": "en_XX", "tgt_lang": "de_DE"}))
    tokenizer = transformers.MBart50Tokenizer.from_pretrained(folder)
    options = {"activation_function": "relu", "scale_embedding": True, "decoder_start_token_id": 2}
    model = train(_bart_layout_model(transformers.MBartConfig, len(tokenizer), **options), tokenizer, steps=300)
    model.generation_config.update(num_beams=5, early_stopping=True)
    model.save_pretrained(folder)
    edit_json(folder / "config.json", tokenizer_class="MBart50Tokenizer")


def make_bart(folder):
    """As bart-large-cnn: byte-level BPE, a mask token without an embedding, a forced <s>, and no logits bias."""
    pieces = tokenizers.ByteLevelBPETokenizer()
    pieces.train_from_iterator(CORPUS, 500, show_progress=False, special_tokens=["<s>", "<pad>", "</s>", "<unk>"])
    pieces.save_model(str(folder))
    model = _bart_layout_model(transformers.BartConfig, pieces.get_vocab_size())
    train(model, transformers.BartTokenizer.from_pretrained(folder), steps=400)
    model.generation_config.update(forced_bos_token_id=0, num_beams=4, early_stopping=True, length_penalty=2.0)
    model.save_pretrained(folder)
    edit_weights(folder, {"final_logits_bias": None})


def download_flan_t5_small(folder):
    """The commit is fixed, since tests expect what these weights write."""
    huggingface_hub.snapshot_download(
        "google/flan-t5-small",
        revision="0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
        allow_patterns=["*.json", "*.model", "*.safetensors"],
        local_dir=folder,
    )
