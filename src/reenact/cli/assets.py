"""`reenact assets`."""

from argparse import Namespace
from pathlib import Path

from reenact.cli.flags import Verbs, add_verb
from reenact.progress import say


def add_verbs(verbs: Verbs) -> None:
    parser = add_verb(
        verbs, "assets", _list, "list, fetch or pack third-party files", "assets list", "assets pack --out offline.tar"
    )
    actions = parser.add_subparsers(metavar="ACTION")
    add_verb(actions, "list", _list, "show each asset, its source and its licence", "assets list")
    fetch = add_verb(actions, "fetch", _fetch, "download assets into the cache", "assets fetch holosoma")
    fetch.add_argument("names", metavar="NAME", nargs="*", help="default: all")
    pack = add_verb(
        actions,
        "pack",
        _pack,
        "write an archive for REENACT_ASSETS on a machine without internet",
        "assets pack --out a.tar",
    )
    pack.add_argument("names", metavar="NAME", nargs="*", help="default: those in the cache that may be passed on")
    pack.add_argument("--out", required=True, type=Path, help="the .tar, .tar.gz or .tar.xz to write")


def _list(_: Namespace) -> None:
    from reenact.assets.catalog import catalog
    from reenact.assets.store import folder_of

    for name, asset in catalog().items():
        print(f"{name} ({'fetched' if folder_of(name).is_dir() else 'not fetched'}): {asset.summary}")
        print(f"  source:  {asset.source}\n  licence: {asset.terms}")


def _fetch(parsed: Namespace) -> int:
    from reenact.assets import fetch
    from reenact.assets.catalog import catalog
    from reenact.errors import AssetError

    status = 0
    for name in parsed.names or catalog():
        try:
            print(f"{name}: {fetch(name)}", flush=True)
        except AssetError as error:
            say(f"Error: {error}")
            status = error.exit_status
    return status


def _pack(parsed: Namespace) -> None:
    from reenact.assets.catalog import catalog
    from reenact.assets.store import folder_of, pack

    names = parsed.names or [
        name for name, asset in catalog().items() if asset.redistributable and folder_of(name).is_dir()
    ]
    pack(names, parsed.out)
    if left_out := [name for name in catalog() if name not in names]:
        say(f"Left out: {', '.join(left_out)}. Name an asset to pack it for your own use.")
    print(f"{parsed.out}: {', '.join(names) or 'nothing'}")
