"""What a line holds besides words: placeholders, addresses, code, emoji and markup.

Each span is masked by one character that says what it is, so that later steps read plain text.

    Open <b>%s</b> 😀   >   Open OPEN WORD CLOSE MARK
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, Literal, NamedTuple

from nmt.text.languages import UNSPACED
from nmt.text.marks import JOIN, SPACE

Kind = Literal[
    "word",  # stands for a word
    "ordered",  # the same, but is known by its place among its like, as `%s` is
    "term",  # has a translation in the glossary
    "mark",  # belongs to no sentence when it is at the edge of one
    "break",  # ends a sentence
    "open",
    "close",
    "accelerator",
]

# Unicode sets these noncharacters aside for a program's own use.
MASKS = WORD, MARK, BREAK, OPEN, CLOSE, ACCELERATOR = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4\ufdd5"
ANY_MASK = re.compile(f"[{MASKS}]")
_MASK_OF = {"mark": MARK, "break": BREAK, "open": OPEN, "close": CLOSE, "accelerator": ACCELERATOR}

# Most lines hold no span, and this tells far sooner than the whole pattern.
_MAY_HOLD_SPAN = re.compile(
    r"""[^ !"(,0-9?A-Za-z\xa0-\xa8\xaa-\xad\xbf-\u2018\u201a-\u2027€\u3000-\ud7ff\uff00-\uffec]
        (?: (?<![.:;)'’-]) | (?<=www\.) | (?<=--)\w | (?<=:)[a-z] | (?<=[A-Z]['’])[A-Z]
          | (?<=\(\)) | (?<=[:;])-?[()DP] )""",
    re.VERBOSE,
)
_BRACES = r"\{(?>[^{}]++|\{(?>[^{}]++|\{(?>[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
_NO_ADDRESS = r"""\s<>"“”«»()\[\]`|\u2e80-\u9fff\uff00-\uffef\p{Extended_Pictographic}"""
_LETTER = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]"
_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}][\p{Emoji_Modifier}\ufe0e\ufe0f]*+"
# A branch that scans far either starts only where a word does, or stops at its own first
# character. That keeps the search linear.
_ADDRESS = rf"""
    (?<![A-Za-z0-9.+@/\\\-]) (?<![A-Za-z0-9_]_) (?:
        (?i: [a-z]{{2,10}}:// | www\. | (?>(?:[a-z0-9\-]++\.)+)[a-z]{{2,6}}/ )
        (?: [^{_NO_ADDRESS}] | \([^\s()]*+\) )+ (?<![.,;:!?'’…*_])
      | [[\w.+\-]--{UNSPACED}]{{1,64}}+ @ [A-Za-z0-9\-]++ (?:\.[A-Za-z0-9\-]++)++
    )
  | (?<![{_LETTER}\d_]) [@\#][A-Za-z_]\w*+
"""
_SPAN = rf"""
    (?P<tag> <(?P<closes>/)?(?P<name>[A-Za-z0-9][\w:.\-]*+)(?:\s(?>"[^"<]*+"|[^<>])*+|/)?> )
  | (?P<ordered> %[\-+\#0']{{0,4}}(?:\d{{1,3}}|\*)?(?:\.(?:\d{{1,3}}|\*))?(?:hh?|ll?|[Lzjt])?
        (?: (?<!\d%)[A-Za-z@](?![A-Za-z_]*+%(?![\w(])) | [sd]\b )
      | \{{(?:[:!][^{{}}]*+)?\}} )
  | (?P<word>
        %[A-Za-z_]\w*+% | %% | (?<!\d)%L?[1-9](?![\d$]) | %<\w++>[\d.]*+[a-z]
      | %(?:\d++\$|\([\w.\-]++\))[\-+\#0]{{0,4}}\d*+(?:\.\d++)?(?:hh?|ll?)?[A-Za-z@]
      | [$%\#]?{_BRACES} | \$\(\w++\) | (?<!\w)\$[A-Za-z_]\w*+
      | <!--(?:(?!<!--|-->).)*+--> | <[%?!][^<>]*+>
      | &(?!nbsp;)(?:[A-Za-z][A-Za-z0-9]{{1,30}}|\#\d{{1,7}}|\#[xX][0-9A-Fa-f]{{1,6}});
      | (?:(?<![\w:])(?::[a-z]++){{1,3}}:)?(?<!`)(?P<ticks>`{{1,3}}+)[^`]++(?P=ticks)_{{0,2}}
      | && | °[CF]\b | <(?:[a-z]{{2,10}}://|[\w.+\-]++@)[^\s<>]++>
      | {_ADDRESS}
      | (?<![{_LETTER}\d_]) (?:
            (?<!\S):[a-z_]{{2,}}+:? | (?<![^\s(\["“>])--[A-Za-z][\w\-]*+
          | (?<![/.]) (?:~|\.\.?)? (?:/\.?[A-Za-z_]++(?:[.\-]?[A-Za-z0-9_]++)*+){{2,}}+/?
          | [A-Z]:(?:\\(?:[.\-]?\w++)*+)++
          | __[a-z]++__ | unk-\d++ | [A-Za-z0-9]++(?:_++[A-Za-z0-9]++)++(?:\.[A-Za-z0-9]++)*+
          | (?<!\.)[A-Za-z]\w*+(?:\.\w++)*+\(\) | [A-Z](?:\+\+|\#)
          | (?<!\d[.,])[A-Za-z0-9]*+(?:[²³¹¼-¾⁰-₉⅐-⅞][A-Za-z0-9]*+)++
          | [A-Z]{{1,3}}&[A-Z]{{1,2}}\b | (?:O|(?<=[a-z]\ )[A-Z])['’](?!C(?i:lock))\p{{Lu}}\p{{L}}++
        )
      | [{JOIN}{SPACE}{MASKS}⟦⟧] )
  | (?P<mark>
        \p{{Regional_Indicator}}{{1,2}} | [\d\#*]\ufe0f?\u20e3 | \[(?:\d{{1,3}}|\^\w++)\](?![(\[]\D)
      | {_PICTURE}(?:\u200d{_PICTURE}|[\U000e0020-\U000e007f])*+ | \(&\w\)
      | (?<!\S)[:;]-?[()DP](?!\S) | &nbsp; | \x1b\[[\d;]*+m )
  | (?P<break> \t | \|++ | \\[nrt] )
  | (?P<accelerator> &(?=\p{{L}}) )
  | (?P<link> !?\[ )
  | (?P<target> \](?: \((?>[^()\[]++|\([^()]*+\))*+\) | \[[^\[\]]*+\] )? )
  | (?P<emphasis> \*++ | _++ | ~~ )
"""
_BLOCK_ELEMENTS = re.compile(
    r"p|div|br|hr|[ou]l|li|d[ldt]|t[dhr]|table|t(?:head|body)|h[1-6]|blockquote|option|section",
    re.IGNORECASE,
)


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    text: str  # what comes out for it


class Masked(NamedTuple):
    text: str
    spans: list[Span]  # one for each mask, in order

    def unmasked(self) -> str:
        return unmask(self.text, (span.text for span in self.spans)) if self.spans else self.text


class _Delimiter(NamedTuple):
    """What may be one end of a pair, and is `alone` if it turns out not to be."""

    span: Span
    name: str
    opens: bool
    closes: bool
    alone: Kind | None


def find_spans(line: str, given: Iterable[Span] = (), own: bool = True) -> list[Span]:
    """A line's spans, in order. Those of kind open and close are in well-nested pairs.

    Of two that overlap the first wins, then the longer, then a term, then one of our `own`.
    """
    found: list[Span | _Delimiter] = []
    if not own:
        found += (
            Span(literal.start(), literal.end(), "word", literal[0])
            for literal in ANY_MASK.finditer(line)
        )
    elif _MAY_HOLD_SPAN.search(line):
        found += _scan(line)
    if given := list(given):
        found = _without_overlaps([*found, *given])
    return _paired(found) if found else []


def find_addresses(line: str) -> list[Span]:
    """Web and e-mail addresses, @names and #tags alone."""
    return [
        Span(found.start(), found.end(), "word", found[0])
        for found in _compiled(_ADDRESS).finditer(line)
    ]


def mask(line: str, spans: list[Span]) -> Masked:
    parts, done = list[str](), 0
    for span in spans:
        parts += line[done : span.start], _MASK_OF.get(span.kind, WORD)
        done = span.end
    return Masked("".join(parts) + line[done:], spans)


def unmask(text: str, texts: Iterator[str]) -> str:
    """Put the next of `texts` in place of each mask."""
    return ANY_MASK.sub(lambda _: next(texts), text)


@cache
def _compiled(pattern: str) -> Any:
    import regex

    return regex.compile(pattern, regex.VERBOSE | regex.VERSION1)


def _scan(line: str) -> Iterator[Span | _Delimiter]:
    for match in _compiled(_SPAN).finditer(line):
        group, text = match.lastgroup, match[0]
        span = Span(match.start(), match.end(), group, text)
        if group == "tag":
            closes = bool(match["closes"])
            if _BLOCK_ELEMENTS.fullmatch(match["name"]):
                yield span._replace(kind="break")
            elif text.endswith("/>"):
                yield span._replace(kind="word")
            else:
                yield _Delimiter(span, f"<{match['name'].lower()}", not closes, closes, "ordered")
        elif group == "link":
            yield _Delimiter(span, "[", True, False, None)
        elif group == "target":
            yield _Delimiter(span, "[", False, True, "mark" if text != "]" else None)
        elif group == "emphasis":
            yield _emphasis(line, span)
        else:
            yield span


def _emphasis(line: str, span: Span) -> _Delimiter:
    before, after = line[max(span.start - 1, 0) : span.start].strip(), line[span.end : span.end + 1]
    opens = bool(after.strip()) and not (before.isascii() and before.isalnum())
    closes = bool(before) and not (after.isascii() and after.isalnum())
    menu = span.text == "_" and opens and after.isupper()  # GTK's _File
    return _Delimiter(span, span.text, opens, closes, "accelerator" if menu else None)


def _without_overlaps(found: list[Span | _Delimiter]) -> list[Span | _Delimiter]:
    def rank(item: Span | _Delimiter) -> tuple[int, int, bool]:
        span = item.span if isinstance(item, _Delimiter) else item
        return span.start, -span.end, span.kind != "term"

    kept, done = [], 0
    for item in sorted(found, key=rank):
        start, end, _ = rank(item)
        if start >= done:
            kept.append(item)
            done = -end
    return kept


def _paired(found: list[Span | _Delimiter]) -> list[Span]:
    spans: list[Span | None] = []
    waiting: list[tuple[int, _Delimiter]] = []  # openers, each with its place in `spans`
    names: Counter[str] = Counter()
    for item in found:
        if isinstance(item, Span):
            spans.append(item)
        elif item.closes and names[item.name]:
            while True:  # an opener that would cross this pair stays alone
                at, opener = waiting.pop()
                names[opener.name] -= 1
                if opener.name == item.name:
                    break
            if item.span.text != "]":  # plain brackets are no markup
                spans[at] = opener.span._replace(kind="open")
                spans.append(item.span._replace(kind="close"))
        else:
            if item.opens:
                waiting.append((len(spans), item))
                names[item.name] += 1
            spans.append(item.span._replace(kind=item.alone) if item.alone else None)
    return list(filter(None, spans))
