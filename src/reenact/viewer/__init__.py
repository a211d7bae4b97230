"""The browser viewer. A source gives a `Moment` fifty times a second, and `app` shows it through Viser."""
