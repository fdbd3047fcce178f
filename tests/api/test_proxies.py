"""Links lead back through a proxy, wherever it stands."""

import httpx
import pytest

FILE = {"files": {"file": ("a.txt", "Hello world!")}, "data": {"source": "en", "target": "de"}}


@pytest.fixture
def proxy(server):
    """Connects from an address that is not the server's own, as a container's proxy does."""
    transport = httpx.HTTPTransport(local_address="127.0.0.2", verify=False)
    with httpx.Client(base_url=server.base_url, transport=transport, headers={"Host": "inner:8000"}) as client:
        yield client


@pytest.mark.parametrize(
    ("headers", "base"),
    [
        ({}, "http://inner:8000"),
        ({"Host": "example.org", "X-Forwarded-Proto": "https"}, "https://example.org"),
        ({"X-Forwarded-Proto": "HTTPS, http", "X-Forwarded-Host": "example.org, middle"}, "https://example.org"),
        ({"Host": "example.org:8443", "X-Forwarded-Host": "example.org"}, "http://example.org:8443"),
        ({"Forwarded": 'for=192.0.2.1;Proto=https;host="[::1]:8443", proto=http'}, "https://[::1]:8443"),
        ({"X-Forwarded-Prefix": "/tools/mt/"}, "http://inner:8000/tools/mt"),
        ({"X-Forwarded-Prefix": "/translate"}, "http://inner:8000/translate"),
        (
            {"X-Forwarded-Proto": "javascript", "X-Forwarded-Host": "a@b/c?", "X-Forwarded-Prefix": "//example.org"},
            "http://inner:8000",
        ),
    ],
    ids=["none", "scheme", "two proxies", "port", "standard", "prefix", "prefix like a route", "malformed"],
)
def test_a_files_link(proxy, headers, base):
    link = proxy.post("/translate_file", headers=headers, **FILE).json()["translatedFileUrl"]
    assert link.startswith(f"{base}/download_file/")
    assert proxy.get(link.removeprefix(base), headers=headers).text == "Hallo Welt!"


def test_a_redirect_does_not_lead_a_key_to_plain_http(proxy):
    answer = proxy.get("/v2/usage/", headers={"X-Forwarded-Proto": "https", "X-Forwarded-Prefix": "/mt"})
    assert answer.headers["Location"] == "https://inner:8000/mt/v2/usage"


def test_the_description_of_the_routes_loads_behind_a_prefix(proxy):
    headers = {"X-Forwarded-Prefix": "/mt"}
    script = "/static-offline-docs/swagger-ui-bundle.js"
    assert f'"/mt{script}"' in proxy.get("/docs", headers=headers).text
    assert proxy.get(script, headers=headers).status_code == 200


def test_one_callers_headers_change_nothing_for_the_next(proxy):
    forged = {"X-Forwarded-Host": "example.org", "X-Forwarded-Prefix": "/forged", "X-Forwarded-Proto": "https"}
    assert "/forged" in proxy.get("/openapi.json", headers=forged).text
    assert "/forged" not in proxy.get("/openapi.json").text
    assert proxy.post("/translate_file", **FILE).json()["translatedFileUrl"].startswith("http://inner:8000/download")
