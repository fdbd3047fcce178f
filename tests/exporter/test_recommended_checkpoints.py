"""What recommended.toml says of its checkpoints: on tiny ones with their published tags, and on the hub's own."""

import json
import shutil

import huggingface_hub
import py3langid
import pytest

from dragoman import Translator
from dragoman.bundle.files import open_bundle
from dragoman.languages import canonical
from dragoman.recommended import recommendations
from dragoman_export.cli import main
from tests.support.checkpoints import edit_json
from tests.support.hub import Hub

SENTENCE = "The children drink water and eat bread in the garden every morning."
KEY_WORDS = ("child", "water", "bread", "garden", "morning")

# Each checkpoint's target language, and the tags that its vocabulary is reported to hold.
PUBLISHED_TAGS = {
    "Helsinki-NLP/opus-mt-en-ar": ("ara", "ara ara_Latn arq arq_Latn arz"),
    "Helsinki-NLP/opus-mt-en-bg": ("bul", "bul bul_Latn"),
    "Helsinki-NLP/opus-mt-en-vi": ("vie", "vie"),
    "Helsinki-NLP/opus-mt-en-zh": ("zho", "cmn cmn_Hans cmn_Hant nan wuu yue yue_Hans yue_Hant"),
    "Helsinki-NLP/opus-mt-tc-big-en-pt": ("pt", "pob por"),
}
TAGGED = [leg for leg in recommendations("huggingface") if leg.tag]


def folder_of(leg, models):
    return models / leg.checkpoint.rpartition("/")[2]


def tag_in_bundle(leg, models):
    bundle = open_bundle(folder_of(leg, models))
    if bundle.manifest.source.family != "marian":
        return ""
    (pair,) = [pair for pair in bundle.manifest.pairs if (pair.source, pair.target) == (leg.source, leg.target)]
    pieces = json.loads((bundle.folder / "pieces.json").read_text("utf-8"))["target"]
    return "".join(pieces[token] for token in pair.before)


def retag(folder, language, tags):
    """Give a tiny checkpoint other tags, in the place of its own and of its last pieces."""
    path = folder / "vocab.json"
    pieces = list(json.loads(path.read_text("utf-8")))
    spelled = [f">>{tag}<<" for tag in tags]
    pieces = [piece.strip("<>") if piece.startswith(">>") else piece for piece in pieces]
    pieces[-1 - len(spelled) : -1] = spelled  # the pad token stays last
    path.write_text(json.dumps({piece: index for index, piece in enumerate(pieces)}))
    edit_json(folder / "tokenizer_config.json", target_lang=language)


@pytest.fixture(scope="module")
def tiny_models(zoo, tmp_path_factory):
    root = tmp_path_factory.mktemp("tagged")
    with Hub(root / "hub-cache") as hub:
        for name, (language, tags) in PUBLISHED_TAGS.items():
            retag(shutil.copytree(zoo.checkpoint("marian"), root / name), language, tags.split())
            hub.publish(name, root / name)
        pairs = [f"--pair={leg.pair}" for leg in TAGGED]
        result = hub.export(*pairs, "--models", root / "models", "--precision", "fp32", "--skip_test")
    assert result.returncode == 0, result.stderr
    return root / "models"


@pytest.mark.parametrize("leg", TAGGED, ids=lambda leg: leg.pair)
def test_the_export_picks_the_listed_tag(tiny_models, leg):
    assert tag_in_bundle(leg, tiny_models) == leg.tag


@pytest.fixture(scope="module")
def published_models(tmp_path_factory):
    """Only this one refusal skips, so that a wrong name in the list fails."""
    name = "Helsinki-NLP/opus-mt-en-de"
    try:
        huggingface_hub.hf_hub_download(name, "config.json")
    except OSError as error:
        pytest.skip(f"the hub refused {name}: {str(error.__cause__ or error).splitlines()[0]}")
    return tmp_path_factory.mktemp("published")


def export_and_translate(leg, models, text):
    # All of the checkpoint's pairs at once, so that M2M100 is exported only once.
    pairs = [f"--pair={other.pair}" for other in recommendations("huggingface") if other.checkpoint == leg.checkpoint]
    assert main([*pairs, "--registry", "huggingface", "--models", str(models)]) == 0
    assert tag_in_bundle(leg, models) == leg.tag
    # Many OPUS-MT cards say Apache-2.0, though their publisher says CC-BY-4.0.
    assert open_bundle(folder_of(leg, models)).manifest.source.licence in (leg.licence.lower(), "apache-2.0")
    with Translator(folder_of(leg, models)) as translator:
        return translator.translate(text, leg.source, leg.target).text


@pytest.mark.hub
@pytest.mark.parametrize(
    "there", [leg for leg in recommendations("huggingface") if leg.source == "en"], ids=lambda leg: leg.pair
)
def test_a_sentence_goes_there_and_back(published_models, there):
    """Verification passes a broken checkpoint, since Transformers gives the same nonsense."""
    foreign = export_and_translate(there, published_models, SENTENCE)
    english = export_and_translate(recommendations("huggingface").direct(there.target, "en"), published_models, foreign)
    # The detector confuses close languages, such as Malay and Indonesian.
    likeliest = [canonical(label) for label, _ in py3langid.rank(foreign)[:4]]
    assert likeliest[0] != "en", foreign
    assert there.target.partition("-")[0] in likeliest, foreign
    assert sum(word in english.lower() for word in KEY_WORDS) >= 3, english
