"""Unitree's own Python SDK, from the folder in argv[1], and a participant on loopback in the domain argv[2]."""

import ctypes
import sys
import types
from unittest import mock

from cyclonedds.domain import Domain, DomainParticipant

folder, domain = sys.argv[1], int(sys.argv[2])
# The package's top __init__ imports parts that its wheel lacks.
for name in ("unitree_sdk2py", "unitree_sdk2py.utils"):
    sys.modules[name] = types.ModuleType(name)
    sys.modules[name].__path__ = [f"{folder}/{name.replace('.', '/')}"]

from unitree_sdk2py.utils.crc import CRC  # noqa: E402

with mock.patch.object(ctypes, "CDLL"):
    crc = CRC()
crc.platform = "pure Python"
loopback = Domain(
    domain,
    """<CycloneDDS><Domain><General><Interfaces><NetworkInterface name="lo"/></Interfaces>
    <AllowMulticast>false</AllowMulticast></General><Discovery><ParticipantIndex>auto</ParticipantIndex>
    <Peers><Peer address="127.0.0.1"/></Peers></Discovery></Domain></CycloneDDS>""",
)
participant = DomainParticipant(domain)
