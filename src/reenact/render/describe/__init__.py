"""From a MuJoCo scene to the description and frames that renderers take, by kinematics alone."""

from reenact.render.describe.poser import Poser
