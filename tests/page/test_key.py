from playwright.sync_api import expect

from inkseek.catalog.keys import Role
from tests.support import drawing


def test_a_locked_server_asks_for_a_key(visit, engine, script):
    key, secret = engine.catalog.keys.create("reader", Role.READ, None, 0)
    visitor = visit(script)
    page, field = visitor.page, visitor.page.get_by_label("Key", exact=True)
    field.fill("wrong")
    field.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not one of this server's keys")
    field.fill(secret)
    field.press("Enter")
    expect(visitor.tiles.first.locator("img")).not_to_have_js_property("naturalWidth", 0)

    page.reload()
    expect(visitor.tiles).to_have_count(12)
    visitor.choose(drawing(1))
    page.get_by_label("Add it as an example").fill("new")
    visitor.button("Add example").click()
    expect(page.locator("#teach-status")).to_contain_text("needs the write role")
    assert not any(secret in url for url in visitor.urls)

    visitor.button("Forget the key").click()
    field.fill(secret)
    field.press("Enter")
    expect(visitor.tiles).to_have_count(12)
    engine.catalog.keys.revoke(key.id)
    expect(page.get_by_role("alert")).to_contain_text("revoked")
    expect(visitor.tiles).to_have_count(0)
