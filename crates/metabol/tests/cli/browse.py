"""Walks through the page that html.rs makes. Arguments: the page, and the markup in its names."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from selenium.webdriver import ActionChains, Chrome, ChromeOptions, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

CURSOR = "[aria-selected=true]"


def launch() -> Chrome:
    options = ChromeOptions()
    flags = "headless disable-gpu disable-quic disable-component-update window-size=1400,900"
    for flag in flags.split() + (["no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = shutil.which("chromedriver")
    assert driver, "chromedriver is missing; run scripts/setup tests"
    return Chrome(service=Service(driver), options=options)


def walk(browser: Chrome, markup: str) -> None:
    def texts(selector: str) -> list[str]:
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((it) => it.checkVisibility()).map((it) => it.textContent)"""
        return browser.execute_script(script, selector)

    def until(holds: Callable[[], bool], what: str) -> None:
        WebDriverWait(browser, 30, 0.02).until(lambda _: holds(), what)

    def expect(selector: str, text: str) -> None:
        until(lambda: any(text in it for it in texts(selector)), f"no {text!r} in {selector}")

    def press(*keys: str) -> None:
        ActionChains(browser).send_keys(*keys).perform()

    def background(scheme: str) -> str:
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        return browser.execute_script("return getComputedStyle(document.body).backgroundColor")

    expect(".caveat", "never ran in 1 run on 1 host")
    expect("h1", markup)
    expect(".warnings", "edited.c has changed")
    expect(".tile", "idle")
    assert background("dark") != background("light")

    press("1")
    until(lambda: bool(texts(".tiles:focus")), "the treemap has no focus")
    press(Keys.ENTER)
    expect(".crumbs", f"{markup}/main.c")
    first = texts(".tile.cursor")
    press(Keys.ARROW_RIGHT)
    assert texts(".tile.cursor") not in ([], first)
    press(Keys.ESCAPE)
    assert len(texts(".crumbs button")) == 1

    press("2")
    expect(".detail", "Cuts")
    command = shlex.split(texts(".command code")[0])
    assert command[:4] == ["metabol", "prune", f"{markup}.app", "--group"], command

    press("3")
    expect(".rows .row", "step")
    for order in (False, True):
        browser.find_element("xpath", "//button[text()='Function']").click()
        assert texts(".rows code") == sorted(["edited", "idle", "main", "step"], reverse=order)

    press("/", "IDLE", Keys.ENTER)
    assert texts(".rows code") == ["idle"]
    press(Keys.ENTER)
    expect(f".line.dead{CURSOR}", "void idle(void) {")
    assert texts(".line .text")[0] == "#include <stdio.h>"
    press("n")
    expect(f".line.dead{CURSOR}", 'puts("big");')
    expect(".line.live", "step(i);")
    expect(".comment", "/* é")
    expect(".comment", f"</script>{markup} */")
    press(Keys.END)
    expect(f".line{CURSOR}", "500020int last;")
    assert len(texts(".line")) < 100

    press("/", "edited", Keys.ENTER)
    expect(".rows .row", "edited.c:1 (before it changed)")
    until(lambda: bool(texts(".list:focus")), "the table has no focus")
    press(Keys.ENTER)
    expect(".empty", "changed since the build")
    assert texts(".line") == []

    assert browser.find_elements("tag name", "img") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert (log := browser.get_log("browser")) == [], log


if __name__ == "__main__":
    with launch() as chromium:
        chromium.get(Path(sys.argv[1]).resolve().as_uri())
        walk(chromium, sys.argv[2])
