import json
import subprocess
import sys

import pytest

from nmt.text.tokenizers import make_tokenizer, save_tokenizer

COMMAND = [sys.executable, "-m", "pipeline"]


def test_tokenize_and_detokenize_give_each_line_back(nmt):
    text = "“Stop,” at 10:30 and/or https://a.org/b?c=1.\n\nl’eau\n"
    tokens = nmt("tokenize", "--lang", "en", stdin=text).stdout
    assert tokens.startswith("“￭ Stop ￭, ￭” at 10 ￭:￭ 30")
    assert nmt("detokenize", "--lang", "en", stdin=tokens).stdout == text


def test_moses_output_is_unmarked_and_unescaped(nmt):
    tokens = nmt("tokenize", "--lang", "EN", "--moses", "--lowercase", stdin="It's Al & Bo.").stdout
    assert tokens == "it 's al & bo .\n"
    assert nmt("detokenize", "--lang", "en", "--moses", stdin=tokens).stdout == "it's al & bo.\n"


def test_a_models_own_tokenizer_can_be_used(nmt, tmp_path):
    save_tokenizer(make_tokenizer("char", "fr", lowercase=True), tmp_path, "target")
    tokens = nmt("tokenize", "--model", tmp_path, "--side", "target", stdin="Un a").stdout
    assert tokens == "u n ▁ a\n"
    assert nmt("detokenize", "--model", tmp_path, stdin=tokens).stdout == "un a\n"


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ([], "--lang"),
        (["--lang", "en", "--kind", "sentencepiece"], "--model"),
        (["--lang", "en", "--kind", "bpe"], "moses, sentencepiece"),
        (["--model", "."], "trained model"),
    ],
)
def test_an_incomplete_choice_of_tokenizer_names_the_remedy(nmt, arguments, remedy):
    assert remedy in nmt("tokenize", *arguments, fails=True).stderr


def test_a_huge_line_is_refused_by_number(nmt):
    result = nmt("tokenize", "--lang", "en", stdin="a\n" + "b, " * 3_400_000, fails=True)
    assert "standard input, line 2" in result.stderr


def test_a_pipe_is_answered_before_it_ends():
    command = [*COMMAND, "tokenize", "--lang", "en", "--kind", "char"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"abcd\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"a b c d\n"


def test_a_large_redirected_file_keeps_its_order(tmp_path):
    text = "".join(f"{i} {'x' * 99}\n" for i in range(40_000)).encode()
    (tmp_path / "big").write_bytes(text)
    with (tmp_path / "big").open("rb") as file:
        command = [*COMMAND, "tokenize", "--lang", "en", "--kind", "none"]
        assert subprocess.check_output(command, stdin=file) == text


def test_vocab_prints_the_commonest_words(nmt):
    assert nmt("vocab", "--size", 2, stdin="c b <unk> <unk>\nb a\n").stdout == "b\t2\na\t1\n"


def test_clean_takes_settings_and_held_out_text(nmt, tmp_path):
    for name, text in {"s": "a\n\nc\nd\ne e\n", "t": "v\nw\nx\ny\nz\n", "dev": "d\n"}.items():
        (tmp_path / name).write_text(text)
    arguments = "clean --source s --target t --dev dev dev --set clean.max_length=1 --out out"
    nmt(*arguments.split(), cwd=tmp_path)
    assert (tmp_path / "out/target.txt").read_text() == "v\nx\n"
    assert json.loads((tmp_path / "out/counts.json").read_text())["overlap"] == 1
