"""Times a graph from the start of loading until it is drawn, and then the paths to one package.

Usage: PYTHONPATH=tests/api/web python3 bench/page_time.py URL
URL is a graph file's, or an image's on the served page, with a token in $TIDEGATE_TOKEN.
"""

import os
import statistics
import sys

from browser import Browser, chromium

REPEATS = 5
# The second frame begins once the first has been painted.
STOPWATCH = """
window.drawn = new Promise((resolve) => new MutationObserver((_, observer) => {
  if (!document.querySelector(".node")) return;
  observer.disconnect();
  requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now())));
}).observe(document, {childList: true, subtree: true}));
"""
PICK_A_PACKAGE = """
const began = performance.now();
[...document.querySelectorAll(".results .row")].at(-1).click();
return new Promise((resolve) =>
  requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now() - began))));
"""


def load(browser: Browser, url: str) -> tuple[float, float, float]:
    browser.open("about:blank")
    browser.devtools("Network.clearBrowserCache")
    browser.devtools("Performance.disable")
    browser.devtools("Performance.enable", timeDomain="threadTicks")
    browser.open(url)
    drawn_ms = browser.run("return window.drawn")
    metrics = browser.devtools("Performance.getMetrics")["metrics"]
    cpu_seconds = next(each["value"] for each in metrics if each["name"] == "TaskDuration")
    return drawn_ms, 1000 * cpu_seconds, browser.run(PICK_A_PACKAGE)


def main(url: str) -> None:
    with chromium() as browser:
        if not url.startswith("file:"):
            browser.sign_in(url.partition("#")[0], os.environ["TIDEGATE_TOKEN"])
        browser.devtools("Page.addScriptToEvaluateOnNewDocument", source=STOPWATCH)
        runs = [load(browser, url) for _ in range(REPEATS)]
    for column, name in enumerate(["drawn", "CPU of the page's thread", "why is this here"]):
        times = [run[column] for run in runs]
        print(f"{name}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
    print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main(sys.argv[1])
