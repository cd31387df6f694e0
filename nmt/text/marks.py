"""The two marks that record where spaces were, and how marked tokens become text again."""

import re
from collections.abc import Iterable

from nmt.text.lines import single_spaced
from nmt.text.vocabulary import is_reserved

JOIN = "￭"  # among words: no space on this side
SPACE = "▁"  # among pieces and characters, and inside a number or span: a space here
# The tokens for a mark in the text itself. Every tokenizer would split these spellings.
ESCAPES = {JOIN: "<join-mark>", SPACE: "<space-mark>"}
_LITERALS = {escape: mark for mark, escape in ESCAPES.items()}
_MARK = re.compile("|".join([JOIN, *_LITERALS]))


def bare(token: str) -> str:
    """The token without its join marks."""
    return token.strip(JOIN)


def spelled(token: str) -> str:
    """The text that a bare token stands for."""
    return _LITERALS.get(token, token)


def shown(token: str) -> str:
    """A token as a label."""
    return (
        spelled(bare(token)).removeprefix("⟦").removesuffix("⟧").replace(SPACE, " ").strip()
        or SPACE
    )


def span_token(text: str) -> str:
    """Protected text as one token, which no vocabulary holds."""
    return f"⟦{SPACE.join(text.replace(JOIN, SPACE).split())}⟧"


def join_words(tokens: Iterable[str]) -> str:
    """Put a space between tokens, except at a join mark."""
    text = " ".join(tokens).replace(f"{JOIN} ", JOIN).replace(f" {JOIN}", JOIN).replace(SPACE, " ")
    if "-mark>" in text:
        return single_spaced(_MARK.sub(lambda mark: _LITERALS.get(mark[0], ""), text))
    return single_spaced(text.replace(JOIN, ""))


def join_pieces(tokens: Iterable[str]) -> str:
    """Run tokens together, except at a space mark or an unrestored marker."""
    parts = (
        f" {token} " if is_reserved(token) else _LITERALS.get(token) or token.replace(SPACE, " ")
        for token in map(bare, tokens)
    )
    return " ".join("".join(parts).split())
