"""`dragoman-export --pair` alone, against a registry on loopback. Mozilla's own is never asked."""

import gzip
import json
import subprocess

import httpx
import pytest

from dragoman import Translator
from dragoman.bundle.files import open_bundle
from dragoman.recommended import recommendations
from dragoman_export.cli import main
from dragoman_export.sources.firefox import registry as client
from tests.support import firefox
from tests.support.bundles import pair_flags, place_bundle, served
from tests.support.firefox_registry import LISTING, Registry
from tests.support.server import free_port, serve
from tests.support.zoo import shared_data

QUICKLY = ("--precision", "fp32", "--skip_test")


@pytest.fixture
def registry(monkeypatch):
    with Registry() as running:
        monkeypatch.setenv("DRAGOMAN_FIREFOX_REGISTRY", running.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(client, "_PAUSES", (0, 0))
        yield running


@pytest.fixture
def models(tmp_path):
    return tmp_path / "models"


@pytest.fixture
def export(registry, models, capsys):
    def run(pairs, *flags):
        capsys.readouterr()
        registry.requests.clear()
        status = main([*pair_flags(pairs), "--models", str(models), *flags])
        return subprocess.CompletedProcess(flags, status, *capsys.readouterr())

    return run


@pytest.fixture
def small(zoo):
    return zoo.checkpoint("firefox")


@pytest.mark.slow
def test_from_pairs_to_real_translations_over_http(registry, export, models):
    paths = {pair: registry.publish(pair, firefox.real_model(pair)) for pair in ("en-pt", "pt-en")}
    result = export("en-pt-BR pt-en")
    assert (result.returncode, result.stdout.count("verification passed")) == (0, 2), result.stderr
    with serve(models) as server:
        answer = server.translate("The bank is closed today.", target="pt-BR").json()
        assert answer["translatedText"] == "O banco está fechado hoje."
        answer = server.translate("O banco está fechado hoje.", source="auto", target="en").json()
        assert (answer["translatedText"], answer["detectedLanguage"]["language"]) == ("The bank is closed today.", "pt")
        listed = {one["name"]: (one["source_url"], one["licence"]) for one in server.get("/models").json()}
    assert listed == {f"firefox-{pair}": (registry.base_url + path, "MPL-2.0") for pair, path in paths.items()}


def test_a_bundle_says_where_it_is_from_without_the_mirrors_password(registry, export, models, small, monkeypatch):
    url = registry.base_url + registry.publish("en-de", small)
    registry.base_url = registry.base_url.replace("//", "//me:sesame@")
    monkeypatch.setenv("DRAGOMAN_FIREFOX_REGISTRY", f"{registry.base_url}{LISTING}?token=sesame")
    result = export("en-de", *QUICKLY)
    folder = models / "firefox-en-de"
    source, notice = open_bundle(folder).manifest.source, (folder / "NOTICE.txt").read_text()
    assert (source.url, source.licence) == (url, "MPL-2.0")
    assert source.revision == registry.models["en-de"][0]["files"]["model"]["uncompressedHash"]
    assert "Mozilla Public License" in notice and url in notice
    assert "sesame" not in result.stdout + notice + (folder / "manifest.json").read_text()


def test_a_pair_without_english_goes_through_it_and_is_exported_once(zoo, registry, export, models, small):
    registry.publish("no-en", small)
    registry.publish("en-zh_hant", zoo.checkpoint("firefox-separate"))
    assert export("nb-zh-TW", *QUICKLY).returncode == 0
    assert served(models) == {"firefox-en-zh_hant": ["en-zh-Hant"], "firefox-no-en": ["nb-en"]}
    with Translator(models) as translator:
        english = translator.translate("the report", "no", "en", raw=True).text
        assert translator.translate("the report", "no", "zt", raw=True).text == (
            translator.translate(english, "en", "zh-Hant", raw=True).text
        )
    again = export("nb-zh-TW no-en")
    assert (again.returncode, again.stdout.count("already in"), registry.requests) == (0, 2, [])


def test_one_model_serves_bosnian_croatian_and_serbian(registry, export, models, small):
    registry.publish("hbs-en", small)
    assert export("hr-en", *QUICKLY).returncode == 0
    assert served(models) == {"firefox-hbs-en": ["bs-en", "hr-en", "sr-Latn-en", "sr-en"]}


@pytest.mark.parametrize(
    ("statuses", "chosen"),
    [
        (["Nightly", "Release Android", "Release", "Release Desktop"], 2),
        ([None, "Release Android", "Release Desktop"], 2),
        (["Release Android", "Nightly", 3], 0),
    ],
)
def test_the_entry_is_chosen_by_its_status(registry, export, small, statuses, chosen):
    paths = [registry.publish("en-de", small, status) for status in statuses]
    assert export("en-de", *QUICKLY).returncode == 0
    assert [path for path in paths if path in registry.requests] == [paths[chosen]]


def test_pairs_without_a_released_model_are_named_before_anything_is_downloaded(registry, export, models, small):
    registry.publish("en-de", small)
    registry.publish("en-ur", small, "Nightly")
    result = export("en-de en-ur en-tlh")
    assert (result.returncode, registry.requests, served(models)) == (1, [LISTING], {})
    assert "no model is recommended for en-ur, en-tlh; --registry huggingface has en-ur, --list" in result.stderr


def test_the_real_registry_is_read_and_is_what_list_shows(registry, capsys):
    registry.files[LISTING] = shared_data("firefox-registry/models.json").read_bytes()
    real = client.FirefoxRegistry.fetch()
    assert list(real.recommendations) == list(recommendations("firefox"))
    assert all(client._Files.model_validate(entry.files) for entry in real.released.values())
    assert real.released["ja-en"].release_status == "Release Desktop"
    assert not real.released.keys() & {"az-en", "hr-en", "en-sq"}

    registry.requests.clear()
    assert (main(["--list"]), registry.requests) == (0, [])
    assert ["en-zh-Hant", "firefox-en-zh_hant", "MPL-2.0"] in map(str.split, capsys.readouterr().out.splitlines())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_mirrors_list_may_be_saved_on_windows_and_lie_beside_its_files(registry, export, small, encoding):
    registry.publish("en-de", small)
    registry.files[LISTING] = json.dumps({"baseUrl": "..", "models": registry.models}).encode(encoding)
    assert export("en-de", *QUICKLY).returncode == 0


@pytest.mark.parametrize("mishap", [503, 429, "cut", "stall"])
def test_a_failure_that_may_pass_is_tried_again(registry, export, models, small, monkeypatch, mishap):
    monkeypatch.setattr(client, "_TIMEOUT", httpx.Timeout(60, read=1))
    path = registry.publish("en-de", small)
    registry.mishaps |= {LISTING: [mishap], path: [mishap]}
    result = export("en-de", *QUICKLY)
    assert (result.returncode, result.stdout.count("trying again")) == (0, 2), result.stderr
    assert served(models) == {"firefox-en-de": ["en-de"]}


@pytest.mark.parametrize(
    ("content", "message", "attempts"),
    [(None, "HTTP 404", 1), (gzip.compress(b"another model"), "does not have the SHA-256 that the registry lists", 3)],
    ids=["missing", "changed"],
)
def test_a_bad_download_is_named_and_stops_no_other(registry, export, models, small, content, message, attempts):
    path = registry.publish("en-de", small)
    registry.publish("en-fr", small)
    registry.files[path] = content
    result = export("en-de en-fr", *QUICKLY)
    assert (result.returncode, registry.requests.count(path)) == (1, attempts)
    assert message in result.stderr
    assert [path.name for path in models.iterdir()] == ["firefox-en-fr"]


@pytest.mark.parametrize("fault", ["closed port", "error", "web page", "other JSON", "no URL", "odd entry"])
def test_without_a_registry_the_error_names_both_ways_on(registry, export, models, monkeypatch, fault):
    urls = {"closed port": f"http://127.0.0.1:{free_port()}/models.json", "no URL": "models.json"}
    monkeypatch.setenv("DRAGOMAN_FIREFOX_REGISTRY", urls.get(fault, registry.url))
    registry.mishaps[LISTING] = [500] * 3 if fault == "error" else []
    registry.models["en-de"] = [{"releaseStatus": "Release", "files": {"model": {"path": "a"}}}]
    if content := {"web page": b"<html>Sign in</html>", "other JSON": json.dumps({"models": []}).encode()}.get(fault):
        registry.files[LISTING] = content
    result = export("en-de")
    assert (result.returncode, served(models)) == (1, {})
    assert "DRAGOMAN_FIREFOX_REGISTRY" in result.stderr and "--registry huggingface" in result.stderr


@pytest.mark.parametrize("url", ["me:sesame@{}/m.json", "http://me:sesame/x@{}/m.json", "http://me:1/sesame@{}/m.json"])
def test_a_mistyped_address_is_not_repeated(registry, export, monkeypatch, url):
    monkeypatch.setenv("DRAGOMAN_FIREFOX_REGISTRY", url.format(f"127.0.0.1:{registry.server_port}"))
    result = export("en-de")
    assert "is not an http or https URL" in result.stderr
    assert "sesame" not in result.stdout + result.stderr


def test_a_missing_file_of_certificates_is_named(export, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent"))
    assert "SSL_CERT_FILE" in export("en-de").stderr


@pytest.mark.parametrize("checkpoint", ["Helsinki-NLP/opus-mt-tc-big-en-pt", "my-fine-tune"])
def test_a_pair_that_is_exported_keeps_its_model_until_another_is_asked_for(
    zoo, registry, export, models, small, checkpoint
):
    place_bundle(zoo, models / "old", checkpoint)
    registry.publish("en-pt", small)
    registry.publish("de-en", small)
    result = export("en-pt")
    assert (result.returncode, registry.requests) == (0, [])
    assert f"en-pt: already in {models / 'old'}" in result.stdout
    assert export("de-pt", *QUICKLY).returncode == 0
    result = export("en-pt", "--force")
    assert result.returncode == 1 and "add --registry huggingface or --registry firefox" in result.stderr
    assert list(served(models)) == ["firefox-de-en", "old"]

    result = export("en-pt", "--registry", "firefox", "--force", *QUICKLY)
    assert "a server uses firefox-en-pt for en-pt, and not old" in result.stdout


def test_the_demonstration_model_gives_way(zoo, registry, export, models, small):
    place_bundle(zoo, models / "t5-small", "google-t5/t5-small")
    registry.publish("en-pt", small)
    assert "a server uses firefox-en-pt for en-pt, and not t5-small" in export("en-pt", *QUICKLY).stdout


def test_a_newer_model_is_taken_only_with_force(registry, export, models, small, tmp_path):
    def revision():
        return open_bundle(models / "renamed").manifest.source.revision

    registry.publish("en-de", small, "Release Desktop")
    assert export("en-de", *QUICKLY).returncode == 0
    (models / "firefox-en-de").rename(models / "renamed")
    first = revision()
    registry.publish("en-de", firefox.make_model(tmp_path / "newer", seed=1))
    assert (export("en-de").returncode, revision()) == (0, first)
    assert "is in fp32; add --force" in export("en-de", "--precision", "int8").stderr
    assert export("en-de", "--force", "--skip_test").returncode == 0
    assert revision() != first and list(served(models)) == ["renamed"]


def test_portable_graphs_are_refused_before_any_download(registry, export):
    result = export("en-de", "--portable")
    assert (result.returncode, registry.requests) == (1, [])
    assert "add --registry huggingface" in result.stderr
