"""Opens exported pages in Chromium, and fails a test in which one asks for anything or breaks its own policy."""

import contextlib
import os
import shutil

import pytest
from driver import adb

NAMES = ("chromium", "chromium-browser", "google-chrome")

# Runs before the page does.
WITNESS = (
    "window.violations = []; addEventListener('securitypolicyviolation', (e) => violations.push(e.violatedDirective))"
)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("ADB_TEST_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)
    if not path:
        pytest.skip("no Chromium is on PATH; install one, or name one in ADB_TEST_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


def export(*arguments, to):
    result = adb("export", *arguments, "--format", "html", "-o", to)
    assert result.returncode == 0, result.stderr
    return result


@contextlib.contextmanager
def opened(browser, file, fragment="", **options):
    with browser.new_context(**{"viewport": {"width": 1400, "height": 900}, "offline": True} | options) as context:
        page, requests, complaints = context.new_page(), [], []
        page.add_init_script(WITNESS)
        page.on("request", lambda request: requests.append(request.url.partition("#")[0]))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.stack))
        page.goto(file.as_uri() + fragment)
        yield page
        assert (set(requests), complaints, page.evaluate("violations")) == ({file.as_uri()}, [], [])


def position(page):
    return int(page.get_by_role("slider").get_attribute("aria-valuenow"))


def tab(page, name):
    """Brings a tab forward, and gives its panel."""
    button = page.get_by_role("tab", name=name).last
    button.click()
    return page.locator(".pane", has=page.get_by_role("tab", name=name)).get_by_role("tabpanel")


def survey(page, positions, keys=""):
    """What the page shows at each position, and where each key leads from there."""
    script = """([positions, keys]) => positions.map((position) => {
        const [$, field] = [(selector) => document.querySelector(selector), document.querySelector(".status input")];
        const go = () => ((field.value = position), field.dispatchEvent(new Event("change")));
        const press = (key) => {
            go();
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
            return Number(field.value);
        };
        const targets = [...keys].map(press);
        go();
        const text = (row, selector) => row.querySelector(selector)?.textContent;
        const rows = [...document.querySelectorAll(".scope .values > .value > .row")].map(
            (row) => [text(row, ".label"), [text(row, ".repr"), row.querySelector(".doubt")?.dataset.doubt]]);
        const line = Number($(".line.current .number")?.textContent) || null;
        return { position: Number(field.value), targets, line, variables: Object.fromEntries(rows) };
    })"""
    # Thousands of entries in the history would take the browser minutes.
    page.evaluate("void (history.pushState = () => {})")
    return page.evaluate(script, [list(positions), keys])
