"""A stand-in for Isaac Sim 6, with its signatures. As there, `carb` and `omni` exist only once the application runs."""

import os
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

from pxr import Usd
from raster import picture

if os.environ.get("OMNI_KIT_ACCEPT_EULA", "").lower() not in ("y", "yes", "1"):
    try:
        input("Do you accept the licence? ")
    except EOFError:
        sys.exit("The licence is not accepted. Set OMNI_KIT_ACCEPT_EULA=YES.")

_DEFAULTS = {"/rtx/rendermode": "RealTimePathTracing", "/rtx/pathtracing/spp": 64, "/rtx/pathtracing/totalSpp": 64}
_settings, _annotators = dict(_DEFAULTS), []


class _Context:
    stage, loading = None, 0

    def open_stage(self, url):
        """A stage brings its own render settings."""
        self.stage, self.loading = Usd.Stage.Open(url), 8
        _settings.update(_DEFAULTS)
        return True

    def get_stage(self):
        return self.stage

    def get_stage_loading_status(self):
        return "", 0, self.loading


_context = _Context()


class _Annotator:
    def __init__(self, name):
        assert name == "rgb"
        self.data = []

    def attach(self, render_products):
        self.product = render_products
        _annotators.append(self)

    def get_data(self):
        return self.data


def _step(rt_subframes=-1, pause_timeline=True, delta_time=None, wait_for_render=True):
    assert delta_time == 0, "The timeline would advance."
    is_traced = _settings["/rtx/rendermode"] == "PathTracing" and not _context.loading
    for annotator in _annotators:
        annotator.data = picture(_context.stage, *annotator.product, _settings["/rtx/pathtracing/totalSpp"] * is_traced)


def _provide(name, **members):
    module = sys.modules.setdefault(name, ModuleType(name))
    vars(module).update(members)
    parent, _, child = name.rpartition(".")
    if parent:
        _provide(parent, **{child: module})


class SimulationApp:
    def __init__(self, launch_config=None, experience=""):
        assert launch_config["headless"], "There is no display."
        assert not sys.argv[1:], "Kit takes the command line as its own."
        _provide("carb.settings", get_settings=lambda: SimpleNamespace(set=_settings.__setitem__))
        _provide("omni.kit.app", get_app=lambda: SimpleNamespace(get_build_version=lambda: "110.4.0"))
        _provide("omni.usd", get_context=lambda name="": _context)
        _provide(
            "omni.replicator.core",
            orchestrator=SimpleNamespace(step=_step, set_capture_on_play=lambda value: None),
            annotators=SimpleNamespace(get=_Annotator),
            create=SimpleNamespace(render_product=lambda camera, resolution: (camera, resolution)),
        )

    def update(self):
        _context.loading = max(0, _context.loading - 1)

    def close(self, wait_for_replicator=True, skip_cleanup=False, exit_code=0):
        """It ends the process."""
        Path(os.environ["STAND_IN_LOG"]).write_text("closed\n")
        os._exit(exit_code)
