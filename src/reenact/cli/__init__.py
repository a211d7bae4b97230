"""The `reenact` command. Each verb imports its work only when it runs, so that `--help` is quick."""
