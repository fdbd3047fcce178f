"""What Transformers says, asked as its users ask: one text at a time, with nothing of ours involved."""

import json
import os
from pathlib import Path

import torch
import transformers

from tests.support.checkpoints import load_tokenizer
from tests.support.fingerprints import digest


class Reference:
    def __init__(self, checkpoint, forced=None):
        self.tokenizer = load_tokenizer(checkpoint)
        self.model = transformers.AutoModelForSeq2SeqLM.from_pretrained(checkpoint, dtype=torch.float32).eval()
        self.forced = [self.tokenizer.convert_tokens_to_ids(forced)] if forced else []

    def tokens(self, text, max_tokens, **options):
        """The output without its start, forced and end tokens."""
        inputs = self.tokenizer(text, return_tensors="pt")
        output = self.generate(inputs, max_new_tokens=max_tokens, **options)[0, 1 + len(self.forced) :].tolist()
        return output[:-1] if output[-1:] == [self.model.generation_config.eos_token_id] else output

    def generate(self, inputs, **options):
        forced = {"forced_bos_token_id": self.forced[0]} if self.forced else {}
        return self.model.generate(**inputs, **{"num_beams": 1, **forced, **options})

    def text(self, text, max_tokens, **options):
        return self.decode(self.tokens(text, max_tokens, **options))

    def decode(self, tokens):
        return self.tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)


class RememberingReference(Reference):
    """Keeps its outputs in a folder, which must not outlast a local checkpoint or the version of Transformers."""

    def __init__(self, checkpoint, forced, folder):
        super().__init__(checkpoint, forced)
        # A published checkpoint may change under its name. The hub's client names its folder after the revision.
        self._folder = folder / Path(transformers.utils.cached_file(checkpoint, "config.json")).parent.name
        self._folder.mkdir(exist_ok=True)

    def tokens(self, text, max_tokens, **options):
        path = self._folder / f"{digest(text, max_tokens, self.forced, sorted(options.items()))}.json"
        if not path.exists():
            unfinished = path.with_suffix(f".{os.getpid()}")
            unfinished.write_text(json.dumps(super().tokens(text, max_tokens, **options)))
            unfinished.replace(path)
        return json.loads(path.read_text())
