"""`reenact view` in a process of its own, and its page."""

import contextlib
import re
import signal
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

from support.browser import browser
from support.commands import REENACT, wait_until

SMALL = (800, 600)


@contextlib.contextmanager
def viewing(*arguments, env=None, program=REENACT):
    """Gives `url`, `process` and `output()`. The viewer must then end on Ctrl-C, with no traceback."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            [*program, "view", *map(str, arguments), "--port", "0"], stdout=log, stderr=log, env=env
        )
        output = Path(log.name).read_text
        try:
            wait_until(lambda: url_in(output()) or process.poll() is not None, explain=output)
            assert process.poll() is None, output()
            yield SimpleNamespace(url=url_in(output()), process=process, output=output)
            process.send_signal(signal.SIGTERM)
            assert process.wait(30) == 130, output()
            assert "Traceback" not in output(), output()
        except BaseException as error:  # pytest.fail and a timeout are not an Exception.
            error.add_note(f"The viewer's exit status is {process.poll()}. It printed:\n{output()}")
            raise
        finally:
            process.kill()
            process.wait()


@contextlib.contextmanager
def page_of(url, *, draws=True):
    """Small and coarse, as WebGL runs on the processor here. Unless it `draws`, the scene is kept but not drawn."""
    with browser(f"{url}/?fixedDpr=0.25", SMALL) as page:
        page.set_default_timeout(90_000)
        page.add_style_tag(content=".mantine-Notifications-root { display: none }")  # It says that there is no GPU.
        if not draws:
            page.wait_for_function("window.__viserMutable?.scene", polling=20)
            page.evaluate("window.__viserMutable.scene.visible = false")
        yield page


def url_in(output, label="Viewer:"):
    match = re.search(rf"{label}.* (\w+://\S+)\n", output)
    return match and match[1]


def row(page, name):
    """The text of a row of the HUD."""
    return page.locator(f'#hud dd[data-name="{name}"]').text_content(timeout=90_000)


def figures(page, name):
    return [float(number) for number in re.findall(r"[-+]?\d+(?:\.\d+)?", row(page, name))]


def hold_pad(page, right, up):
    box = page.locator("#pad").bounding_box()
    radius = box["width"] / 2
    page.mouse.move(box["x"] + radius, box["y"] + radius)
    page.mouse.down()
    page.mouse.move(box["x"] + radius * (1 + right), box["y"] + radius * (1 - up))


def switch_to(page, mode):
    row(page, "robot")
    if page.locator("#mode").inner_text() != mode:
        page.locator("#mode").click()
    page.get_by_role("button", name=mode).wait_for()


def choose(page, dropdown, option):
    page.get_by_role("combobox", name=dropdown).click()
    page.get_by_role("option", name=option, exact=True).click()


def node(page, name, expression):
    """Of a node in three.js."""
    return page.evaluate(f"name => (node => node && {expression})(window.__viserMutable.nodeRefFromName[name])", name)


def red_meshes(page, figure="robot"):
    return page.evaluate(
        """figure => Object.entries(window.__viserMutable.nodeRefFromName)
        .filter(([name]) => new RegExp(`^/world/${figure}/[0-9]+/[0-9]+$`).test(name))
        .map(([, node]) => node?.getObjectByProperty("isMesh", true).material.color)
        .filter((colour) => colour?.r > 0.9 && colour.g < 0.1).length""",
        figure,
    )


def camera_position(page):
    return page.evaluate("window.__viserMutable.camera.position.toArray()")


def wait_for_frames(page, count):
    for _ in range(count):
        page.evaluate("new Promise(requestAnimationFrame)")
