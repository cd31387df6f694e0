"""A line as a memory compares it: its words in lower case, with all values alike and no markup.

Open <b>%s</b> in 3 tabs   >   open VALUE in 0 tabs
"""

import re
import unicodedata

from nmt.line.markup import seal
from nmt.line.numbers import DIGIT, NUMBER
from nmt.line.spans import ACCELERATOR, BREAK, CLOSE, MARK, OPEN, WORD, Masked, find_spans, mask
from nmt.line.words import LETTER

_WORD = re.compile(rf"{LETTER}+|\S")
_ASCII_WORD = re.compile(r"[a-z0-9]+|\S")  # the same, and quicker
_PLAIN = str.maketrans(f"{MARK}{BREAK}’", f"{WORD} '", f"{OPEN}{CLOSE}{ACCELERATOR}\xad")
# Not the digits in `MP3` or `2nd`, which are translated with their word.
FREE_NUMBER = re.compile(rf"(?<!{LETTER})(?>{NUMBER.pattern})(?!{LETTER})", re.VERBOSE)


def masked(text: str) -> Masked:
    text = unicodedata.normalize("NFC", text)
    return mask(text, seal(text, spans)) if (spans := find_spans(text)) else Masked(text, [])


def words_of(text: str) -> list[str]:
    text = masked(text).text.lower()
    if DIGIT.search(text):
        text = FREE_NUMBER.sub(lambda n: f" {n['before'] or ''} 0 {n['after'] or ''} ", text)
    return _ASCII_WORD.findall(text) if text.isascii() else _WORD.findall(text.translate(_PLAIN))
