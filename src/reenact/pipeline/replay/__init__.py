"""One episode through the stages: planned, played, judged and resumed."""
