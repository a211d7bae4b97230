from reenact.assets import fetch
from reenact.ros.runtime import RUNTIME
from support.commands import assert_refused, reenact, succeed


def test_a_sourced_jazzy_comes_first(tmp_path):
    jazzy = fetch(RUNTIME)
    sourced = {
        "ROS_DISTRO": "jazzy",
        "AMENT_PREFIX_PATH": str(jazzy),
        "PYTHONPATH": str(jazzy / "rclpy"),
        "LD_LIBRARY_PATH": str(jazzy / "lib"),
        "REENACT_CACHE": str(tmp_path),
    }
    assert "reenact" in succeed("ros2", "pkg", "list", env=sourced).stdout.split()
    assert not (tmp_path / "assets").exists()


def test_another_distribution_is_set_aside_and_the_user_is_told(tmp_path):
    (tmp_path / "site/ros2pkg").mkdir(parents=True)
    (tmp_path / "site/lark.py").write_text("raise SystemExit('built for Python 3.10')")
    humble = {"ROS_DISTRO": "humble", "AMENT_PREFIX_PATH": str(tmp_path), "PYTHONPATH": str(tmp_path / "site")}
    result = succeed("ros2", "launch", "reenact", "render.launch.py", "--show-args", env=humble)
    assert "humble" in result.stderr and "trace:=" in result.stdout


def test_the_runtimes_old_openssl_is_left_out():
    assert not [*fetch(RUNTIME).glob("lib/libssl*"), *fetch(RUNTIME).glob("lib/libcrypto*")]


def test_a_misspelt_launch_file_gets_the_nearest():
    result = reenact("ros2", "launch", "reenact", "reply.launch.py")
    assert_refused(result.returncode, result.stderr, "'replay.launch.py'")
