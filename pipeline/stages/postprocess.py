"""Replace the markers in any toolkit's tokenized output by words.

The ecotax portico in Pont-de-Buis / Le unk1 unk-1 de unk0 > Le portique écotaxe de Pont-de-Buis
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from nmt.errors import UserError
from nmt.rare.attention import parse_attention
from nmt.rare.dictionary import Dictionary
from nmt.rare.files import at_line, split_tokens
from nmt.rare.restore import Restored, Restorer, format_trace
from nmt.settings.rare import RestoreSettings, SchemeName
from nmt.text.lines import display_name, read_parallel
from nmt.text.vocabulary import Vocabulary

MAX_TOKENS = 2_000


def postprocess(
    source: Path,
    hypothesis: Path,
    scheme: SchemeName,
    settings: RestoreSettings,
    dictionary: Path | None = None,
    attention: Path | None = None,
    source_vocab: Path | None = None,
    encoding: str = "utf-8",
) -> Iterator[Restored]:
    """Yield a result for each line. `source` is tokenized, but not annotated."""
    if settings.locate == "attention" and attention is None:
        raise UserError("restore.locate = attention needs --attention.")
    restorer = Restorer(
        scheme,
        Dictionary.read(dictionary, encoding) if dictionary else Dictionary(),
        Vocabulary.read(source_vocab, encoding=encoding) if source_vocab else None,
        settings,
    )
    files = [source, hypothesis, attention] if attention else [source, hypothesis]
    for number, lines in enumerate(read_parallel(*files, encoding=encoding), 1):
        source_tokens, output_tokens = split_tokens(lines[0]), split_tokens(lines[1])
        if max(len(source_tokens), len(output_tokens)) > MAX_TOKENS:
            raise UserError(
                f"Line {number} of {display_name(source)} or {display_name(hypothesis)} has over "
                f"{MAX_TOKENS:,} tokens. Give one sentence a line."
            )
        weights = None
        if attention:
            with at_line(attention, number):
                weights = parse_attention(lines[2], len(source_tokens), len(output_tokens))
        yield restorer.restore(source_tokens, output_tokens, weights)


def traced(results: Iterable[Restored], trace: Path) -> Iterator[Restored]:
    """Pass the results on, writing their replacements to `trace`."""
    with trace.open("w", encoding="utf-8", newline="\n") as file:
        for number, result in enumerate(results, 1):
            file.writelines(f"{line}\n" for line in format_trace(number, result.replacements))
            yield result
