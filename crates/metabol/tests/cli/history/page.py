"""Checks the page of the collector that history.rs fills. The argument is its address."""

import os
import sys
from pathlib import Path

from selenium.webdriver import Chrome
from selenium.webdriver.support.wait import WebDriverWait

sys.path.append(str(Path(__file__).parent.parent))
from browse import launch


def walk(browser: Chrome, url: str) -> None:
    def expect(selector: str, wanted: list[str]) -> None:
        script = "return [...document.querySelectorAll(arguments[0])].map((it) => it.textContent)"
        wait = WebDriverWait(browser, 30, 0.02)
        wait.until(lambda _: browser.execute_script(script, selector) == wanted, f"{selector} is not {wanted}")

    browser.get(url.replace("://", f"://:{os.environ['METABOL_TOKEN']}@") + "/#history")
    expect("h1", ["metabolapp 2"])
    expect(".history .top b", ["2", "1"])
    expect(".history > :nth-child(3) .rows code", ["retired", "main"])
    expect(".history > :nth-child(4) .rows code", ["monthly", "main"])
    assert len(browser.find_elements("css selector", ".column")) == 70
    browser.find_elements("css selector", ".history .top a")[1].click()
    expect("h1", ["metabolapp 1"])
    assert (log := browser.get_log("browser")) == [], log


if __name__ == "__main__":
    with launch() as chromium:
        walk(chromium, sys.argv[1])
