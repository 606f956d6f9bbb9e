import re

from playwright.sync_api import expect

from tests.page.visitor import PHONE
from tests.support import photo, strokes


def test_the_page_follows_a_collection_from_before_it_exists(visit, client):
    visitor = visit(reduced_motion="no-preference")
    expect(visitor.page.locator("#welcome")).to_contain_text("inkseek index FOLDER")
    client.create_collection("my holiday", "photos", ["outline"])
    expect(visitor.page.get_by_text("Nothing here yet")).to_be_visible()
    client.add("my holiday", photo(0), "first")
    expect(visitor.tiles).to_have_text(["first"])

    visitor.choose(photo(1))
    visitor.tiles.first.focus()
    client.add("my holiday", photo(1), "second")
    expect(visitor.page.locator("#count")).to_have_text("2 photos")
    expect(visitor.tiles).to_have_text(["second", "first"])
    expect(visitor.tiles.last).to_be_focused()

    client.delete_collection("my holiday")
    expect(visitor.page.get_by_text("There is no collection named “my holiday”")).to_be_visible()


def test_the_picker_changes_the_address_and_keeps_the_drawing(visit, shapes, script):
    visitor = visit("<b>; rm x", **PHONE)
    expect(visitor.page.locator("#welcome-title")).to_contain_text("<b>; rm x")
    expect(visitor.page.locator("#welcome-command")).to_have_text("inkseek index FOLDER -c photos")
    picker = visitor.page.get_by_label("Collection", exact=True)
    picker.select_option(shapes)
    visitor.draw(strokes(3))
    assert visitor.ids()[0] == "drawing 3"
    assert not visitor.overflows()
    picker.select_option(script)
    expect(visitor.page.locator("#verdict")).to_have_text("Probably sign 3")
    expect(visitor.page).to_have_url(re.compile(r"\?collection=script$"))


def test_a_lost_server_is_reported_and_the_search_is_repeated(visit, shapes):
    visitor = visit(shapes)
    visitor.page.route("**/v1/**", lambda route: route.abort())
    visitor.draw(strokes(0))
    expect(visitor.page.locator("#offline")).to_contain_text("The server is not answering")
    assert visitor.ids() == []
    visitor.page.unroute("**/v1/**")
    expect(visitor.tiles.first).to_have_text("drawing 0")
    expect(visitor.page.get_by_role("alert")).to_have_count(0)


def test_every_control_has_a_name(visit, script):
    visitor = visit(script)
    visitor.draw(strokes(0))
    device = visitor.page.context.new_cdp_session(visitor.page)

    def names():
        roles = {"application", "button", "checkbox", "combobox", "radio", "searchbox", "slider", "textbox"}
        nodes = device.send("Accessibility.getFullAXTree")["nodes"]
        return [node["name"]["value"] for node in nodes if node.get("role", {}).get("value") in roles]

    assert {"Drawing pad", "Undo"} <= set(names())
    assert all(names())
    visitor.tiles.first.click()
    assert "Close" in names()
    assert all(names())
