"""What comes through translation whole. It is counted here without the product's own patterns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import polib
from sacrebleu.metrics import BLEU

from benchmarks.processes import nmt
from benchmarks.tables import print_header, print_row
from benchmarks.workspace import MULTI30K, NEWS, Workspace
from nmt import Translator
from nmt.text.lines import read_lines

_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sd]|\{\{ \w+ \}\}|\{\w*\}")
_NUMBER = re.compile(r"\d+(?:(?:[.,:]|\s(?=\d{3}\b))\d+)*")
_NOT_CASED = re.compile(r"(<[^<>]*>|\{[^{}]*\}|%\w|&\w+;|\w+://\S+)")
_WORD = re.compile(r"[^\W\d_]+")
_COMMONEST = 100  # words


def measure(workspace: Workspace) -> None:
    """Placeholders, numbers, case and loops, with models of captions and of software text."""
    recipe = Path(__file__).parents[1] / "recipes/multi30k.toml"
    options = {
        "captions": [recipe, "--corpus", workspace.corpora / MULTI30K.folder],
        "software": ["--corpus", workspace.corpora / "formats/omegat.en-de.tmx"],
    }
    for name, given in options.items():
        run = workspace.kept / name
        if not (run / "model").is_dir():
            nmt("run", *given, "--langs", "en", "de", "--until", "train", "--out", run)
        print_header(f"The {name} model", "", "of")
        for row in _rows(workspace, run):
            print_row(*row)


def _rows(workspace: Workspace, run: Path) -> Iterator[tuple[str, *tuple[float, ...]]]:
    translate, formats = Translator.load(run / "model").translate, workspace.corpora / "formats"
    django = polib.pofile(str(formats / "django.fr.po"))
    symfony = ElementTree.parse(formats / "symfony-validators.de.xlf").iterfind(".//{*}source")
    for name, strings in (
        ("Django", (e.msgid for e in django)),
        ("Symfony", (e.text for e in symfony)),
    ):
        lines = [line for line in strings if line and _PLACEHOLDER.search(line)]
        pairs = zip(lines, translate(lines), strict=True)
        intact = sum(_placeholders(line) == _placeholders(output) for line, output in pairs)
        yield f"{name} strings with their placeholders intact", intact, len(lines)

    lines = [x for x in read_lines(workspace.raw(NEWS, "newstest2014").source) if _NUMBER.search(x)]
    numbers = list(zip(map(_numbers, lines), map(_numbers, translate(lines)), strict=True))
    total = sum(theirs.total() for theirs, _ in numbers)
    yield "Numbers kept, in newstest2014", sum((a & b).total() for a, b in numbers), total
    yield "Numbers added", sum((ours - theirs).total() for theirs, ours in numbers)

    counts = Counter(_WORD.findall(" ".join(read_lines(run / "download/train.en")).lower()))
    alone = translate([word for word, _ in counts.most_common(_COMMONEST)])
    yield "Commonest words repeated when alone", sum(map(_repeats, alone)), _COMMONEST

    sources, references = (list(read_lines(run / f"download/test.{x}")) for x in ("en", "de"))
    plain, blind = translate(sources), BLEU(lowercase=True, references=[references])
    yield "Test BLEU", BLEU().corpus_score(plain, [references]).score
    yield "Case-blind BLEU", blind.corpus_score(plain, None).score
    for name, change in ("upper", str.upper), ("title", _title):
        outputs = translate(_recased(sources, change))
        yield f"  from {name} case", blind.corpus_score(outputs, None).score


def _placeholders(line: str) -> Counter[str]:
    return Counter(_PLACEHOLDER.findall(line))


def _numbers(line: str) -> Counter[str]:
    """By their digits alone, since separators follow the language."""
    return Counter(re.sub(r"\D", "", number) for number in _NUMBER.findall(line))


def _repeats(line: str) -> bool:
    words = _WORD.findall(line.lower())
    return len(set(words)) < len(words)


def _title(text: str) -> str:
    return re.sub(r"(?<!\S)\w", lambda first: first[0].upper(), text)


def _recased(lines: Sequence[str], change: Callable[[str], str]) -> list[str]:
    """Tags, placeholders and addresses keep their case, as they would in a real text."""
    split = map(_NOT_CASED.split, lines)
    return ["".join(x if i % 2 else change(x) for i, x in enumerate(parts)) for parts in split]
