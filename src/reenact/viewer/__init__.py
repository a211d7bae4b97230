"""The browser viewer. A source gives a `Snapshot` fifty times a second, and `app` shows it through Viser."""
