"""All the files that make up a model folder."""

from pathlib import Path

from nmt.confidence import CONFIDENCE_FILE
from nmt.export.folder import export_files
from nmt.frontend import Frontend
from nmt.model.config import BUCKETS_FILE, CONFIG_FILE, DICTIONARY_FILE, LOG_FILE, WEIGHTS_FILE
from nmt.search.shortlist import SHORTLIST_FILE


def model_files(folder: Path, *, exported: bool = True) -> list[Path]:
    """Those that are there, with or without the files that an export adds."""
    fitted = DICTIONARY_FILE, CONFIDENCE_FILE, SHORTLIST_FILE
    names = CONFIG_FILE, WEIGHTS_FILE, *fitted, LOG_FILE, BUCKETS_FILE
    paths = [*(folder / name for name in names), *Frontend.files(folder)]
    return [path for path in paths + export_files(folder) * exported if path.is_file()]
