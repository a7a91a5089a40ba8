"""Headless Chromium, driven through chromedriver with the W3C WebDriver protocol."""

import base64
import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 120
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
ENTER, ESCAPE, ARROW_RIGHT = "\ue007", "\ue00c", "\ue014"
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Whatever it or a page wants, it reaches only loopback.
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]
FIND = """
const [selector, text] = arguments;
if (document.querySelector("[aria-busy=true]")) return null;
return [...document.querySelectorAll(selector)].find((each) => each.textContent.includes(text));
"""


def _post(url: str, body: object, method: str = "POST") -> Any:  # noqa: ANN401
    request = urllib.request.Request(url, json.dumps(body).encode(), method=method)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(request, timeout=2 * PATIENCE_SECONDS) as response:
            return json.load(response)["value"]
    except urllib.error.HTTPError as error:
        raise RuntimeError(json.load(error)["value"]["message"]) from None


class Browser:
    def __init__(self, session_url: str) -> None:
        self._session_url = session_url

    def command(self, path: str, **body: object) -> Any:  # noqa: ANN401
        return _post(f"{self._session_url}/{path}", body)

    def run(self, script: str, *arguments: object) -> Any:  # noqa: ANN401
        return self.command("execute/sync", script=script, args=arguments)

    def devtools(self, method: str, **parameters: object) -> Any:  # noqa: ANN401
        return self.command("goog/cdp/execute", cmd=method, params=parameters)

    def open(self, url: str) -> None:
        self.command("url", url=url)

    def find(self, selector: str, text: str = "") -> str:
        """Waits for an element that holds `text`, on a page that is not loading."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (element := self.run(FIND, selector, text)):
            if time.monotonic() > deadline:
                page = self.run("return document.body.innerText")
                raise AssertionError(f"no {selector} with {text!r} in:\n{page}\n{self.errors()}")
            time.sleep(0.02)
        return str(element[ELEMENT])

    def count(self, selector: str) -> int:
        return int(self.run("return document.querySelectorAll(arguments[0]).length", selector))

    def click(self, selector: str, text: str = "") -> None:
        self.command(f"element/{self.find(selector, text)}/click")

    def type(self, selector: str, keys: str) -> None:
        self.command(f"element/{self.find(selector)}/value", text=keys)

    def press(self, key: str) -> None:
        """Sends a key to whatever has the focus."""
        strokes = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.command("actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def sign_in(self, url: str, token: str) -> None:
        self.open(url)
        self.type("input[name=token]", token + ENTER)
        self.find("button", "Sign out")

    def errors(self) -> list[str]:
        """Exceptions and breaches of policy since the last call. A refused request is neither."""
        entries = self.command("se/log", type="browser")
        return [entry["message"] for entry in entries if entry.get("source") != "network"]

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.devtools("Page.captureScreenshot")["data"]))


def _port_of(driver: "subprocess.Popen[str]") -> str:
    assert driver.stdout is not None
    for line in driver.stdout:
        if started := re.search(r"successfully on port (\d+)", line):
            return started[1]
    raise RuntimeError("chromedriver did not start")


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    """A browser with a new profile and a window of 1440 by 900."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        driver = stack.enter_context(
            subprocess.Popen(
                ["chromedriver", "--port=0"],
                stdout=subprocess.PIPE,
                text=True,
                env={**os.environ, "HOME": folder},
            )
        )
        stack.callback(driver.terminate)
        url = f"http://127.0.0.1:{_port_of(driver)}/session"
        # Over a pipe, it also ends when chromedriver does.
        flags = [*FLAGS, f"--user-data-dir={folder}/profile", "--remote-debugging-pipe"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        wanted = {
            "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
            "goog:loggingPrefs": {"browser": "SEVERE"},
        }
        url += "/" + _post(url, {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
        stack.callback(_post, url, {}, "DELETE")
        browser = Browser(url)
        size = {"width": 1440, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        browser.devtools("Emulation.setDeviceMetricsOverride", **size)
        yield browser
