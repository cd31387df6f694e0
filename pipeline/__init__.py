"""The `nmt` command: stages on files, and the run that chains them. `api` is the way in."""
