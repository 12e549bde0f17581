"""Open every page of the built site in Chromium. `make html` comes first."""

import functools
import http.server
import shutil
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import sync_playwright

from tools.site import BUILD, STAGE

pytestmark = pytest.mark.browser
SITE = BUILD / "html"
SOURCES = [*STAGE.glob("book/**/*.md"), *STAGE.glob("notebooks/*/*.ipynb")]
PAGES = sorted(path.relative_to(STAGE).with_suffix(".html").as_posix() for path in SOURCES)
FAULTS = Path(__file__).with_name("page_faults.js").read_text("utf-8")


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def address():
    handler = functools.partial(Handler, directory=SITE)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        no_lookups = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[no_lookups]).new_context()


@pytest.fixture
def page(browser):
    opened = browser.new_page()
    yield opened
    opened.close()


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_at_both_widths_and_in_both_themes(page, address, name):
    bad = []
    page.on("request", lambda r: r.url.startswith((address, "data:")) or bad.append(r.url))
    page.on("response", lambda r: r.status < 400 or bad.append(r.url))
    page.goto(address + name)
    page.evaluate("() => window.MathJax?.startup?.promise")
    for width, theme in [(1280, "light"), (375, "light"), (375, "dark"), (1280, "dark")]:
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate("theme => { document.documentElement.dataset.theme = theme }", theme)
        assert page.evaluate(FAULTS) == [], (width, theme)
    assert bad == []
    for link in set(page.eval_on_selector_all("article a[href]", "all => all.map(a => a.href)")):
        if link.startswith(address):
            parts = urlsplit(link)
            target = (SITE / unquote(parts.path[1:])).read_bytes()
            assert not parts.fragment or f'id="{parts.fragment}"'.encode() in target, link


def test_search_finds_a_chapter(page, address):
    page.goto(f"{address}search.html?q=oversmoothing")
    page.wait_for_selector("#search-results a:has-text('Graphs from spots')")


def test_a_slider_changes_the_frame(page, address):
    page.goto(f"{address}notebooks/spatial/02_autoencoder.html")
    page.locator(".frames input").fill("2")
    assert page.locator(".frames b:visible").all_inner_texts() == ["DEC epoch 40"]
