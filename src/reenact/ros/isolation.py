"""Isolating a graph: on loopback, and in a domain and namespace that no other run uses."""

import itertools
import os
import random
import socket
from collections.abc import Mapping
from pathlib import Path

from reenact.errors import InputError, ReenactError, UnknownNameError
from reenact.paths import config_dir
from reenact.progress import say

# Not 0, where real robots listen; and above 101, DDS's ports run into the kernel's ephemeral range.
_DOMAINS = range(1, 102)
NETWORK = "REENACT_NETWORK"
"""The variable by which a node learns the interface that the user named. It is empty for loopback."""
_CYCLONE = "rmw_cyclonedds_cpp"
# A claim is an abstract socket, which the kernel releases when this process ends in any way.
_claims: list[socket.socket] = []


def dds_environment(environment: Mapping[str, str], network: str | None) -> dict[str, str]:
    """Return the variables that restrict DDS to loopback or to the interface `network`, overriding the user's."""
    prefixes = environment.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    # Prefer Cyclone DDS: its discovery is faster, and it leaves no shared memory behind when killed.
    has_cyclone = any(Path(prefix, "lib", f"lib{_CYCLONE}.so").exists() for prefix in prefixes)
    middleware = environment.get("RMW_IMPLEMENTATION") or (_CYCLONE if has_cyclone else "rmw_fastrtps_cpp")
    variables = {"RMW_IMPLEMENTATION": middleware, NETWORK: network or ""}
    if network and network != "lo":
        interfaces = [name for _, name in socket.if_nameindex()]
        if network not in interfaces:
            raise UnknownNameError("network interface", network, interfaces)
        interface = f'<General><Interfaces><NetworkInterface name="{network}"/></Interfaces></General>'
        variables |= {"CYCLONEDDS_URI": interface, "FASTRTPS_DEFAULT_PROFILES_FILE": ""}
        return variables | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    variables |= {"ROS_STATIC_PEERS": "", "ROS_DISCOVERY_SERVER": ""}
    if middleware == _CYCLONE:
        loopback = (config_dir() / "dds" / "cyclone.xml").read_text()
        return variables | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "CYCLONEDDS_URI": loopback}
    if middleware.startswith("rmw_fastrtps"):
        # For LOCALHOST, ROS would add a transport on every interface beside the profile's.
        profile = str(config_dir() / "dds" / "fastdds.xml")
        variables["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"
        return variables | {"FASTRTPS_DEFAULT_PROFILES_FILE": profile}
    raise InputError(f"reenact cannot restrict {middleware} to loopback. Unset RMW_IMPLEMENTATION, or name a network.")


def claim_domain(default: int | None = None) -> int:
    """Return the user's ROS_DOMAIN_ID, or else `default`, or else a domain that is unused on this machine."""
    if given := os.environ.get("ROS_DOMAIN_ID"):
        if not given.isdecimal() or int(given) > 232:
            raise InputError(f"ROS_DOMAIN_ID is {given!r}. Set it to a number from 0 to 232, or unset it.")
        return int(given)
    return free_domain() if default is None else default


def free_domain() -> int:
    for domain in random.sample(_DOMAINS, len(_DOMAINS)):
        if _is_quiet(domain) and _claim(f"domain/{domain}"):
            return domain
    raise ReenactError("Every ROS domain is in use. Set ROS_DOMAIN_ID.")


def claim_namespace(domain: int, wanted: str) -> str:
    """Claim and return `wanted`, or a numbered variant if another run uses it in this domain."""
    wanted = wanted.strip("/")
    candidates = itertools.chain([wanted], (f"{wanted or 'reenact'}_{number}" for number in itertools.count(2)))
    return next(name for name in candidates if _claim(f"graph/{domain}/{name}"[:90]))


def announce_domain(network: str | None, default: int | None = None) -> int:
    """Claim a domain, and print how to inspect it."""
    domain = claim_domain(default)
    flag, reach = (f" --network {network}", "SUBNET") if network else ("", "LOCALHOST")
    say(
        f"ROS domain {domain}, on {network or 'loopback only'}. To look in:\n"
        f"  ROS_DOMAIN_ID={domain} reenact ros2{flag} topic list\n"
        f"  ROS_DOMAIN_ID={domain} ROS_AUTOMATIC_DISCOVERY_RANGE={reach} rviz2"
    )
    return domain


def _is_quiet(domain: int) -> bool:
    """Return whether the RTPS discovery ports are free: the multicast one, and those of the first participants."""
    base = 7400 + 250 * domain
    for port in (base, *range(base + 10, base + 30, 2)):
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                return False
    return True


def _claim(name: str) -> bool:
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0reenact/{name}")
    except OSError:
        claim.close()
        return False
    _claims.append(claim)
    return True
