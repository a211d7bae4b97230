"""An evaluation in Chromium: its page, and its folder in the viewer."""

import shlex

import pytest

import reenact
from support.browser import browser, chromium
from support.commands import report_of, wait_until
from support.person import walking, write_bvh
from support.viewer import choose, node, page_of, row, viewing

# The least and the greatest x of a node's points on the screen, which runs from -1 to 1.
SCREEN_SPAN = """([name, radius]) => {
    const { camera, nodeRefFromName } = window.__viserMutable;
    const node = nodeRefFromName[name];
    const ends = node.getObjectByProperty("isLineSegments2", true)?.geometry.attributes.instanceStart.data.array;
    const points = ends ?? [radius, 0, 0, -radius, 0, 0, 0, radius, 0, 0, -radius, 0];
    const xs = [];
    for (let n = 0; n < points.length; n += 3)
        xs.push(node.localToWorld(camera.position.clone().fromArray(points, n)).project(camera).x);
    return [Math.min(...xs), Math.max(...xs)];
}"""


@pytest.fixture(scope="module")
def evaluation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    motion = write_bvh(folder / "walk.bvh", walking(1.6))
    with chromium():
        yield reenact.evaluate(motion, policy="twist2,kinematic", duration=0.5, out=folder / "Bob's eval")


@pytest.fixture(scope="module")
def page(evaluation):
    with viewing(evaluation.page.parent) as viewer, page_of(viewer.url, draws=False) as page:
        yield page


def test_the_results_name_the_better_policy_and_give_each_runs_verdict_and_view_command(evaluation):
    with browser(evaluation.page.as_uri()) as page:
        assert "kinematic is better than twist2" in page.locator("#conclusions").inner_text()
        assert "(100% lower)" in page.locator("#conclusions").inner_text()
        lines = page.locator("#runs tr:has(td)").all()
        assert len(lines) == 2
        for line in lines:
            _, policy, _, _, verdict, *_ = line.locator("td").all_inner_texts()
            episode = evaluation.page.parent / policy / "none/seed_0/episode_0"
            assert shlex.split(line.locator("code").inner_text()) == ["reenact", "view", str(episode)]
            assert verdict == report_of(episode)["verdict"]
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_skeleton_opens_clear_of_the_robot_and_in_view_until_it_is_switched_off(page):
    def is_beside():
        left, right = page.evaluate(SCREEN_SPAN, ["/world/skeleton", 0])
        return page.evaluate(SCREEN_SPAN, ["/world/robot/1", 0.3])[1] < left < right < 1

    wait_until(lambda: node(page, "/world/skeleton", "node.visible"))
    wait_until(is_beside)
    page.get_by_label("Skeleton").click()
    wait_until(lambda: not node(page, "/world/skeleton", "node.visible"))


def test_the_viewer_opens_every_run_of_an_evaluation(page):
    assert (row(page, "file"), row(page, "controller")) == ("walk.bvh", "kinematic")
    choose(page, "Episode", "0, twist2/none/seed_0")
    wait_until(lambda: row(page, "controller") == "twist2")
    assert row(page, "run").endswith("Bob's eval/twist2/none/seed_0")
