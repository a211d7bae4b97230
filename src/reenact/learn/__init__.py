"""Gymnasium environments, registered on import, and the jobs that train and compare policies in them."""

import gymnasium

from reenact.settings.learn import TASKS

SONIC_MANIP, TABLE_OBJECT = TASKS

for _id, _actions in ((TABLE_OBJECT, "joints"), (SONIC_MANIP, "wrist")):
    gymnasium.register(
        _id,
        entry_point="reenact.learn.envs:LiftEnv",
        vector_entry_point="reenact.learn.envs:LiftVectorEnv",
        kwargs={"actions": _actions},
    )
