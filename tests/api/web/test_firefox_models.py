"""The page on Mozilla's real models, the first that translate in both directions."""

from playwright.sync_api import expect

from tests.support.server import serve

ENGLISH, PORTUGUESE = "The bank is closed today.", "O banco está fechado hoje."


def test_detecting_translating_and_swapping(new_tab, zoo, tmp_path):
    with serve(zoo.real_firefox_models(tmp_path)) as server:
        tab = new_tab().open(server).choose("auto", "en")
        tab.translate(PORTUGUESE, ENGLISH)
        tab.button("Swap languages").click()
        expect(tab.text).to_have_value(ENGLISH)
        expect(tab.target).to_have_value("pt")
        expect(tab.translation).to_have_text(PORTUGUESE)
