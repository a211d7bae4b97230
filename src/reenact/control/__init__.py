"""Controllers: from a state to a command."""

from reenact.control.choose import Controllers
from reenact.control.protocol import Controller
