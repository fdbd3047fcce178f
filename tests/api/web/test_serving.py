"""How the page reaches the browser."""

import os
import shutil

import pytest
from playwright.sync_api import Error, expect

from tests.support.bundles import hold_loading
from tests.support.server import serve


def test_the_browser_is_told_to_refuse_markup_and_inline_scripts(tab, server):
    policy = server.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    with pytest.raises(Error, match="TrustedHTML"):
        tab.page.evaluate("document.body.innerHTML = '<b>bold</b>'")


def test_behind_a_path_prefix_nothing_is_asked_of_anywhere_else(new_tab, server):
    tab, prefixed = new_tab(), f"{server.base_url}/tools/dragoman/"
    asked = set()

    def strip_prefix(route):
        asked.add(route.request.url)
        route.continue_(url=route.request.url.replace("/tools/dragoman/", "/"))

    tab.page.route("**", strip_prefix)
    tab.page.goto(prefixed)
    tab.choose("en", "de").translate("Hello world!", "Hallo Welt!")
    tab.drag("drop", {"note.txt": "Hello world!"})
    expect(tab.download).to_be_visible()
    assert tab.page.get_by_role("link", name="API").evaluate("link => link.href") == f"{prefixed}docs"
    assert {f"{prefixed}web/page.css", f"{prefixed}documents"} <= asked
    assert [url for url in asked if not url.startswith(prefixed)] == []


def test_one_can_type_while_the_models_load(new_tab, zoo, tmp_path):
    bundle = shutil.copytree(zoo.bundle("t5-small", "int8"), tmp_path / "t5-small", copy_function=os.symlink)
    tab = new_tab(locale="de")
    release = hold_loading(bundle)
    with serve(bundle, until="/health") as server:
        tab.page.goto(str(server.base_url))
        expect(tab.status).to_contain_text("The models are loading")
        tab.text.fill("Hello world!")
        release()
        expect(tab.translation).to_have_text("Hallo Welt!")
