"""Time to a sacreBLEU score on German to Upper Sorbian, with both toolkits writing in pieces.

As in `quality`, the clock starts with the text tokenized and its pieces learnt, and stops at the
first model whose beam-5 score on the dev set reaches the bar.
"""

from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path

from sacrebleu import corpus_bleu
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from benchmarks import opennmt
from benchmarks.processes import Figure, nmt, seconds
from benchmarks.quality import SETTINGS, peer_checkpoints
from benchmarks.tables import print_comparison_header, print_row, print_times
from benchmarks.workspace import Corpus, Workspace
from nmt.text.lines import read_lines, read_parallel
from nmt.text.marks import join_pieces

_SORBIAN = Corpus("sorbian-de-hsb", ("de", "hsb"), lowercase=False)
_BAR, _PIECES = 30, 8_000
_PEERS = ("rnn", "transformer")


def measure(workspace: Workspace) -> None:
    """Seconds to sacreBLEU 30 on Sorbian, against OpenNMT-py's RNN and Transformer. An hour."""
    dev, out = workspace.raw(_SORBIAN, "dev"), workspace.scratch / "output"
    references = [list(read_lines(dev.target))]
    print_comparison_header(f"Training to Sorbian BLEU {_BAR}", opennmt.NAME)
    ours = _train(workspace, folder := workspace.scratch / "nmt")
    nmt("translate", dev.source, "--model", folder / "model", stdout=out)
    print_row("Dev BLEU", corpus_bleu(list(read_lines(out)), references).score)

    split = _splitter(workspace)
    text, source = (
        workspace.write(name, map(split, read_parallel(*workspace.raw(_SORBIAN, name))))
        for name in ("train", "dev")
    )
    for kind in _PEERS:
        for step, elapsed, _, checkpoint in peer_checkpoints(workspace, text, f"sorbian-{kind}"):
            opennmt.translate(checkpoint, ["-ban_unk_token"], source.source, out)
            bleu = corpus_bleu([join_pieces(x.split()) for x in read_lines(out)], references).score
            print_row(f"Dev BLEU after {step:,} updates, {elapsed.value:.0f} s", "", bleu)
            if bleu >= _BAR:
                break
        print_times(f"Seconds, against its {kind}{', which MISSED' * (bleu < _BAR)}", ours, elapsed)


def _train(workspace: Workspace, folder: Path) -> Figure:
    corpus = workspace.corpora / _SORBIAN.folder
    run = "run", SETTINGS / "nmt-sorbian.toml", "--corpus", corpus, "--out", folder
    nmt(*run, "--until=vocab")
    return seconds(nmt(*run, "--until=train"))


def _splitter(workspace: Workspace) -> Callable[[Sequence[str]], list[str]]:
    lines = (line for pair in read_parallel(*workspace.raw(_SORBIAN, "train")) for line in pair)
    SentencePieceTrainer.train(
        sentence_iterator=lines,
        model_writer=(model := BytesIO()),
        vocab_size=_PIECES,
        model_type="bpe",
        character_coverage=1,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    pieces = SentencePieceProcessor(model_proto=model.getvalue())
    return lambda pair: [" ".join(pieces.encode(line, out_type=str)) for line in pair]
