"""Rewrites docs/console.png from the demo. Run it with the tests' Python, and tests/ on PYTHONPATH."""

from tools.browser import chromium, visit
from tools.demo import ANY_PORTS, Demo
from tools.paths import ROOT

with Demo("--seconds", "0", *ANY_PORTS) as demo, chromium() as browser:
    demo.finish()
    with visit(browser, demo.url, viewport={"width": 1360, "height": 1340}) as page:
        page.wait_for_selector("#profiles canvas")
        edge = page.locator("#profiles .split").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1360, "height": edge["y"] + edge["height"] + 12}
        page.screenshot(path=ROOT / "docs" / "console.png", clip=clip, full_page=True)
