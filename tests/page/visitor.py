"""Someone at the page."""

import base64
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect

PHONE = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True}

_SEND_FILE = """([type, base64]) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], "sent.png"));
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    document.body.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


class Visitor:
    def __init__(self, page):
        self.page = page
        self.urls, self.searches, self.problems = [], [], []
        self.tiles = page.locator("#results").get_by_role("button")
        self.viewer = page.get_by_role("dialog")
        page.on("request", self._note_request)
        page.on("console", self._note_message)
        page.on("pageerror", lambda error: self.problems.append(str(error)))

    def open(self, url, collection):
        self.page.goto(f"{url}/?{urlencode({'collection': collection})}" if collection else url)
        expect(
            self.page.locator("#welcome:visible, #unlock:visible, #answers[aria-busy=false]")
        ).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def on_pad(self, line):
        """The screen's points for a line whose coordinates run from 0 to 100."""
        pad = self.page.get_by_label("Drawing pad")
        pad.scroll_into_view_if_needed()
        box = pad.bounding_box()
        return [(box["x"] + x * box["width"] / 100, box["y"] + y * box["height"] / 100) for x, y in line]

    def stroke(self, line):
        first, *others = self.on_pad(line)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in others:
            self.page.mouse.move(*point)
        self.page.mouse.up()

    def draw(self, lines):
        for line in lines:
            self.stroke(line)
        self.wait()

    def choose(self, content, name="chosen.png"):
        with self.searching(), self.page.expect_file_chooser() as chooser:
            self.button("Choose image").click()
            chooser.value.set_files({"name": name, "mimeType": "image/png", "buffer": content})

    def send(self, event, content):
        with self.searching():
            self.page.evaluate(_SEND_FILE, [event, base64.b64encode(content).decode()])

    @contextmanager
    def searching(self):
        with self.page.expect_request("**/*:search"):
            yield
        self.wait()

    def wait(self):
        expect(self.page.locator("#answers")).to_have_attribute("aria-busy", "false")

    def ids(self):
        self.wait()
        return self.tiles.evaluate_all("tiles => tiles.map((tile) => tile.title)")

    def last_search(self):
        self.wait()
        return self.searches[-1]

    def overflows(self):
        widths = "[document.documentElement, viewer, details].map((box) => box.scrollWidth)"
        return max(self.page.evaluate(widths)) > self.page.viewport_size["width"]

    def _note_request(self, request):
        self.urls.append(request.url)
        if request.url.endswith(":search"):
            self.searches.append(request.post_data_json)

    def _note_message(self, message):
        # Chromium logs each refused API call, which the page handles and some tests provoke.
        is_refusal = "Failed to load resource" in message.text and "/v1/" in message.location["url"]
        if message.type == "error" and not is_refusal:
            self.problems.append(message.text)
