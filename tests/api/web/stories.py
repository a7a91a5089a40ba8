"""What a reviewer does in a browser, once page_test.cc has set the scene.

Usage: stories.py STORY ARGUMENT...
"""

import sys
from collections.abc import Callable
from urllib.parse import quote

from browser import ARROW_RIGHT, ENTER, ESCAPE, Browser, chromium

MARKUP_IS_REFUSED = """
try { document.body.innerHTML = "<b>"; } catch (error) { return error instanceof TypeError; }
"""
FOCUSED_KEY = "return document.activeElement.dataset.key"


def approve(browser: Browser, url: str, agent: str, reviewer: str) -> None:
    browser.open(url)
    browser.type("input[name=token]", "tg_wrong" + ENTER)
    browser.find("[role=alert]", "unknown, expired or revoked")

    browser.sign_in(url, agent)
    browser.find(".case", "Deciding takes the role reviewer")
    browser.click("button", "Sign out")
    assert browser.run("return sessionStorage.length + document.cookie.length") == 0

    browser.sign_in(url, reviewer)
    browser.click(".queue .row", "npm:ua-reader")
    browser.find(".finding", "install script that 1.0.0 did not have")
    browser.find(".finding pre", "preinstall: node greet.js")
    browser.find(".case", "Not on record here")
    browser.type("textarea", "it only prints a greeting")
    browser.click("button", "Approve")
    browser.find("h2", "Nothing waits for review")

    browser.click("nav a", "Decisions")
    browser.find("td", "it only prints a greeting")
    browser.click("nav a", "Audit log")
    browser.find("summary", "npm:ua-reader new-script: it only prints a greeting")
    assert not (errors := browser.errors()), errors


def reject_revoke_and_pin(
    browser: Browser, url: str, token: str, download: str, sha256: str
) -> None:
    browser.sign_in(url, token)
    browser.click(".queue .row", "npm:qzx-tool")
    browser.find("h1", "npm:qzx-tool")
    browser.type("textarea", "nobody knows it")
    browser.click("button", "Reject")
    browser.find("[role=status]", "Rejected 1 finding of npm:qzx-tool")

    browser.click("nav a", "Decisions")
    for answer in ("dismiss", "accept"):
        browser.click("fieldset:enabled button", "Revoke")
        browser.command(f"alert/{answer}")
    browser.find("td", "rejected, ended")

    browser.open(f"{url}/#/reviews/npm:fetcher")
    browser.click("summary", "Pin one download")
    browser.type("details input[type=url]", download)
    browser.type("details input[pattern]", sha256)
    browser.type("details label:last-of-type input", "its own binary")
    browser.click("button", "Pin")
    browser.find("[role=status]", "Pinned a download for npm:fetcher@1.0.0")

    for name, button, news in (
        ("fetches", "Approve and fetch", "Approved 1 finding of npm:fetches"),
        ("passes", "Fetch nothing", "Approved 1 finding of npm:passes"),
        ("skips", "Skip the script", "Builds now skip the script of npm:skips"),
    ):
        browser.open(f"{url}/#/reviews/npm:{name}")
        browser.find("h1", name)
        browser.type("textarea", "read it")
        browser.click("button", button)
        browser.find("[role=status]", news)
    browser.find(".queue .row", "npm:qzx-tool")
    assert not (errors := browser.errors()), errors


def _stays_text(browser: Browser, selector: str) -> None:
    """The hostile text is to be read in `selector`, and has had no effect anywhere."""
    browser.find(selector, "</script><img src=x onerror=window.ran=1>")
    browser.find(f"{selector} .unseen", "U+202E")
    assert browser.count("img") == 0
    assert browser.run("return window.ran") is None
    assert not {"\u202e", "\x1b"} & set(browser.run("return document.body.innerText"))
    assert not (errors := browser.errors()), errors


def _explore_hostile_graph(browser: Browser) -> None:
    browser.click(".node.package", "odd-one")
    _stays_text(browser, ".inspector > p")
    _stays_text(browser, ".inspector pre")
    _stays_text(browser, ".inspector .facts")
    browser.click(".tab", "People")
    browser.click(".results .row", "eve")
    browser.find(".inspector h2", "eveU+202E&lt;b&gt;")
    assert browser.run(MARKUP_IS_REFUSED)
    assert browser.errors(), "a breach of the policy would not have been noticed"


def read_hostile_text(
    browser: Browser, url: str, token: str, before: str, after: str, file: str
) -> None:
    browser.sign_in(url, token)
    _stays_text(browser, ".case pre")
    for address, selector in [
        ("decisions", "td"),
        ("log?event=decision", "summary"),
        ("packages/npm:odd-one", ".card pre"),
        (f"compare?from={before}&to={after}", ".card code"),
    ]:
        browser.open(f"{url}/#/{address}")
        _stays_text(browser, selector)
    browser.open(f"{url}/#/images/{quote('<img src=x>')}")
    browser.find("[role=alert]", "<img src=x>")

    browser.open(f"{url}/#/images/{after}")
    _explore_hostile_graph(browser)
    browser.open(f"file://{quote(file)}")
    _explore_hostile_graph(browser)
    assert browser.run("return performance.getEntriesByType('resource').length") == 0


def explore(browser: Browser, file: str) -> None:
    """p0 to p999 are a ring. The project needs p0 and p500, and only p3 has a script."""
    browser.open(f"file://{quote(file)}")
    browser.find(".node[data-tone=script]", "p3")
    assert browser.count(".node") < 10

    browser.press("/")
    browser.type(":focus", "p503")
    browser.find("[role=status]", "1 package")
    browser.click(".results .row", "p503")
    browser.find(".path", "ringp500p501p502p503")
    assert browser.count(".path") == 2
    assert browser.count(".edge[data-skips]") == 1

    browser.command("refresh")
    browser.find(".caption", "Why p503 is here")
    browser.run("document.querySelector('.node[aria-pressed=true]').focus()")
    browser.press(ARROW_RIGHT)
    browser.find(".node", "p504")
    assert browser.run(FOCUSED_KEY) == "npm:p503@1.0.0"
    browser.press(ESCAPE)
    browser.find(".inspector h2", "At a glance")
    browser.find(".figure", "unknown people")
    assert not (errors := browser.errors()), errors


def visit_other_site(browser: Browser, url: str, token: str, other_site: str) -> None:
    browser.sign_in(url, token)
    browser.open(other_site)
    browser.find("h1", "all sent")
    browser.click("a")
    browser.find(".case", "npm:qzx-tool")


STORIES: list[Callable[..., None]] = [
    approve,
    reject_revoke_and_pin,
    read_hostile_text,
    explore,
    visit_other_site,
]

if __name__ == "__main__":
    story = next(each for each in STORIES if each.__name__ == sys.argv[1])
    with chromium() as started:
        story(started, *sys.argv[2:])
