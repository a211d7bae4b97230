"""Other people's recordings, which become traces whose source is `imported`."""

from reenact.trace.foreign.formats import Importer, open_foreign
from reenact.trace.foreign.recording import ImportedEpisode, record

__all__ = ["ImportedEpisode", "Importer", "open_foreign", "record"]
