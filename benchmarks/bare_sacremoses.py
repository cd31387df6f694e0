"""Tokenize standard input with sacremoses on every core: `bare_sacremoses.py LANG CORES`.

Its own command cannot be told to leave out XML escapes, which would cost it time.
"""

import sys
from multiprocessing import get_context

from sacremoses import MosesTokenizer


def tokenize(line: str) -> str:
    return " ".join(tokenizer.tokenize(line, escape=False)) + "\n"


if __name__ == "__main__":
    tokenizer = MosesTokenizer(sys.argv[1])
    with get_context("fork").Pool(int(sys.argv[2])) as pool:
        sys.stdout.writelines(pool.imap(tokenize, sys.stdin, chunksize=1_000))
