"""Third-party files: pinned, fetched on first use, and kept in the user's cache."""

from reenact.assets.store import fetch, resolve
