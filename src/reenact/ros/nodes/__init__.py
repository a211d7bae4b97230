"""One process each: a stage, wrapped in topics. Each module has a function `serve`, which is given the node."""

import signal

# A node may be stopped while it is still importing. It has nothing to clear up then, and a traceback would be noise.
signal.signal(signal.SIGINT, signal.SIG_DFL)
