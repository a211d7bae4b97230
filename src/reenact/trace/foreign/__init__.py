"""Other people's recordings, which become traces whose source is `imported`."""

from reenact.trace.foreign.formats import Source, open_foreign
from reenact.trace.foreign.recording import Recording, record

__all__ = ["Recording", "Source", "open_foreign", "record"]
