"""Settings that say where a corpus is and how to read it."""

from nmt.settings.base import Section


class DataSettings(Section):
    corpus: str | None = None
    """A known corpus name, `hf:ID[:CONFIG]`, `sacrebleu:SET`, a URL, or a local file or folder."""
    train: tuple[str, str] | None = None
    """Source and target files to train on, in place of the corpus's own."""
    dev: tuple[str, str] | None = None
    """Source and target files to validate on."""
    test: tuple[str, str] | None = None
    """Source and target files to report on."""
    encoding: str = "utf-8"
    """Encoding of files that have no byte-order mark."""
