import pytest
from playwright.sync_api import expect

from tests.page.visitor import PHONE
from tests.support import strokes

LEFT, RIGHT = [(20, 10), (20, 90)], [(80, 10), (80, 90)]


def columns(request):
    """Where each stroke starts, from 0 to 100 across the canvas."""
    return [round(100 * stroke["x"][0] / request["canvas"]["width"]) for stroke in request["strokes"]]


def test_each_stroke_searches_and_the_drawing_is_found(visit, shapes):
    visitor = visit(shapes)
    for count, line in enumerate(strokes(2), 1):
        visitor.draw([line])
        assert len(visitor.last_search()["strokes"]) == count
    assert visitor.ids()[0] == "drawing 2"
    expect(visitor.page.locator("#results-status")).to_contain_text("starting with drawing 2")


def test_erase_undo_redo_and_clear(visit, shapes):
    visitor = visit(shapes)
    before = visitor.ids()
    visitor.draw([LEFT, RIGHT])
    visitor.button("Erase strokes").click()
    # One fast sweep, with no event near the stroke that it crosses.
    visitor.draw([[(5, 50), (40, 50)]])
    assert columns(visitor.last_search()) == [80]
    visitor.button("Undo").click()
    assert columns(visitor.last_search()) == [20, 80]
    visitor.button("Redo").click()
    assert columns(visitor.last_search()) == [80]
    expect(visitor.button("Redo")).to_be_disabled()

    visitor.button("Clear").click()
    assert visitor.ids() == before
    expect(visitor.button("Erase strokes")).to_have_attribute("aria-pressed", "false")
    visitor.page.keyboard.press("Control+z")
    assert columns(visitor.last_search()) == [80]


def test_one_request_is_in_flight_and_a_stale_answer_is_never_shown(visit, shapes):
    visitor, held = visit(shapes), []
    before = visitor.ids()
    visitor.page.route("**/*:search", lambda route: held.append(route))
    for line in strokes(1):
        visitor.stroke(line)
    assert len(held) == 1

    with visitor.page.expect_request("**/*:search"):
        held[0].continue_()
    expect(visitor.tiles).to_have_text(before)
    expect(visitor.page.locator("#results-title")).to_have_text("In this collection")
    held[1].continue_()
    assert visitor.ids()[0] == "drawing 1"
    assert [len(request["strokes"]) for request in visitor.searches] == [1, 3]


def test_a_finger_draws_without_scrolling_and_a_second_is_ignored(visit, shapes):
    visitor = visit(shapes, **PHONE)
    device = visitor.page.context.new_cdp_session(visitor.page)
    fingers = [
        [{"id": id, "x": x, "y": y} for x, y in visitor.on_pad(line[::-1])]
        for id, line in enumerate([LEFT, RIGHT])
    ]
    starts, ends = zip(*fingers, strict=True)
    with visitor.searching():
        for type, points in [("Start", starts[:1]), ("Start", starts), ("Move", ends), ("End", [])]:
            device.send("Input.dispatchTouchEvent", {"type": f"touch{type}", "touchPoints": list(points)})
    (stroke,) = visitor.last_search()["strokes"]
    assert columns(visitor.last_search()) == [20]
    assert stroke["y"][0] - stroke["y"][-1] == pytest.approx(0.8 * 512, abs=4)
    assert visitor.page.evaluate("scrollY") == 0


def test_a_pen_draws_and_a_tap_leaves_a_dot(visit, shapes):
    visitor = visit(shapes)
    device = visitor.page.context.new_cdp_session(visitor.page)
    ((x, y),) = visitor.on_pad([(30, 30)])
    with visitor.searching():
        for type in ("mousePressed", "mouseReleased"):
            event = {"type": type, "x": x, "y": y, "button": "left", "clickCount": 1, "pointerType": "pen"}
            device.send("Input.dispatchMouseEvent", event)
    assert columns(visitor.last_search()) == [30]
    inked = "pad.getContext('2d').getImageData(0.3 * pad.width, 0.3 * pad.height, 1, 1).data[3] > 0"
    assert visitor.page.evaluate(f"new Promise(requestAnimationFrame).then(() => {inked})")


def test_the_keyboard_alone_draws_opens_and_finds_more(visit, shapes):
    visitor = visit(shapes)

    def press(*keys):
        for key in keys:
            visitor.page.keyboard.press(key)

    def tab_to(target):
        for _ in range(15):
            press("Tab")
            if target.evaluate("target => target === document.activeElement"):
                return
        pytest.fail(f"Tab does not reach {target}")

    tab_to(visitor.page.get_by_label("Drawing pad"))
    press("Space", "ArrowRight", "ArrowDown+ArrowLeft", "Shift+Home")
    expect(visitor.page.locator("#pad-status")).to_have_text("Pen down, 0 strokes")
    press("Space")
    assert visitor.last_search()["strokes"] == [
        {"x": [256, 272, 272, 256, 252], "y": [256, 256, 272, 288, 284]}
    ]
    press("e", "Space", "Space")
    expect(visitor.page.locator("#results-title")).to_have_text("In this collection")
    press("Control+z")

    first, second, *_ = visitor.ids()
    tab_to(visitor.tiles.first)
    press("Enter")
    expect(visitor.viewer).to_have_accessible_name(first)
    press("Escape")
    expect(visitor.tiles.first).to_be_focused()
    press("Enter", "ArrowRight")
    tab_to(visitor.button("More like this"))
    press("Enter")
    assert visitor.last_search()["itemId"] == second
    expect(visitor.page.locator("#results-title")).to_be_focused()
