"""`reenact assets`."""

from pathlib import Path

from reenact.cli.verb import argument, verb
from reenact.progress import say


@verb("assets", "list, fetch or pack third-party files", "assets list", "assets pack --out offline.tar")
def _assets() -> None:
    _list.run()


@verb("assets list", "show each asset, its source and its licence", "assets list")
def _list() -> None:
    from reenact.assets.catalog import catalog
    from reenact.assets.store import folder_of

    for name, asset in catalog().items():
        print(f"{name} ({'fetched' if folder_of(name).is_dir() else 'not fetched'}): {asset.summary}")
        print(f"  source:  {asset.source}\n  licence: {asset.terms}")


@argument("names", "assets to download (default: all)", many=True)
@verb("assets fetch", "download assets into the cache", "assets fetch holosoma", needs_positional=False)
def _fetch(names: list[str]) -> int:
    from reenact.assets import fetch
    from reenact.assets.catalog import catalog
    from reenact.errors import AssetError

    status = 0
    for name in names or catalog():
        try:
            print(f"{name}: {fetch(name)}", flush=True)
        except AssetError as error:
            say(f"Error: {error}")
            status = error.exit_status
    return status


@argument("names", "assets to pack (default: the cached ones that may be redistributed)", many=True)
@argument("--out", "the .tar, .tar.gz or .tar.xz to write", path="output")
@verb(
    "assets pack",
    "write an archive for REENACT_ASSETS on a machine without internet",
    "assets pack --out a.tar",
    needs_positional=False,
    required=["out"],
)
def _pack(names: list[str], out: Path) -> None:
    from reenact.assets.catalog import catalog
    from reenact.assets.store import folder_of, pack

    names = names or [name for name, asset in catalog().items() if asset.redistributable and folder_of(name).is_dir()]
    pack(names, out)
    if left_out := [name for name in catalog() if name not in names]:
        say(f"Left out: {', '.join(left_out)}. Name an asset to pack it for your own use.")
    print(f"{out}: {', '.join(names) or 'nothing'}")
