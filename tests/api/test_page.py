"""The page's files, as they are served. The tests in web/ use the page in a browser."""

import pytest


def test_assets_are_typed_and_revalidated(server):
    script = server.get("/web/main.js")
    assert script.headers["Content-Type"] == "text/javascript; charset=utf-8"
    assert server.get("/web/main.js", headers={"If-None-Match": script.headers["ETag"]}).status_code == 304
    assert server.get("/web/page.css", headers={"If-None-Match": script.headers["ETag"]}).status_code == 200
    assert server.head("/").status_code == 200


@pytest.mark.parametrize("name", ["absent.js", "index.html", "..%2Fcli.py"])
def test_only_assets_are_served(server, name):
    assert server.get(f"/web/{name}").status_code == 404


def test_the_page_is_not_in_the_schema(server):
    paths = server.get("/openapi.json").json()["paths"]
    assert "/translate" in paths
    assert not [path for path in paths if path == "/" or path.startswith("/web")]
