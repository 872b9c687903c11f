"""The playground's frames a second in headless Chromium: python benchmarks/playground.py

A frame counts only if the browser paints a new epoch. It needs the `test` extra and Chromium.
"""

import shutil
import sys

from playwright.sync_api import Page, sync_playwright

from fruitnet.sandbox import start

SECONDS = 8
WARM_EPOCHS = 20  # by then, everything has been compiled
PATIENCE = 120_000  # milliseconds
EPOCH = "document.querySelector('[data-text=epoch]').textContent"
COUNT_FRAMES = f"""async seconds => {{
  const painted = new Set()
  const end = performance.now() + 1000 * seconds
  while (await new Promise(requestAnimationFrame) < end) painted.add({EPOCH})
  return painted.size - 1
}}"""


def press(page: Page, label: str) -> None:
    page.get_by_role("button", name=label, exact=True).click()


def frames_a_second(page: Page) -> float:
    press(page, "Play")
    page.wait_for_function(f"Number({EPOCH}) >= {WARM_EPOCHS}")
    frames = page.evaluate(COUNT_FRAMES, SECONDS)
    press(page, "Reset")
    page.wait_for_function(f"{EPOCH} === '0'")
    return frames / SECONDS


def main() -> None:
    chromium = shutil.which("chromium")
    if chromium is None:
        sys.exit("This benchmark needs chromium on PATH.")
    with start() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(PATIENCE)
        page.goto(server.address)
        print("| Network | Window | Frames a second |\n|---|---|--:|")
        print(f"| 2-8-8-2 | 1366×768 | {frames_a_second(page):.0f} |")
        page.set_viewport_size({"width": 1920, "height": 1080})
        print(f"| 2-8-8-2 | 1920×1080 | {frames_a_second(page):.0f} |")
        page.set_viewport_size({"width": 1366, "height": 768})
        for _ in range(3):
            press(page, "+ layer")
        page.get_by_text("2 → 8 → 8 → 4 → 4 → 4 → 2").wait_for()
        print(f"| 2-8-8-4-4-4-2 | 1366×768 | {frames_a_second(page):.0f} |")
        browser.close()


if __name__ == "__main__":
    main()
