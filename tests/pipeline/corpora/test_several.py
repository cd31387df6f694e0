import json
import shutil

import pytest

from nmt.errors import UserError
from nmt.text.lines import read_lines
from pipeline import api


def po(source, target, language=None):
    header = f'msgid ""\nmsgstr "Language: {language}\\n"\n\n' if language else ""
    return f'{header}msgid "{source}"\nmsgstr "{target}"\n'


def table(word, count):
    return "".join(f"{word} number {i} here\t{word} numéro {i} ici\n" for i in range(count))


@pytest.mark.parametrize("packed", [False, True])
def test_a_tree_is_one_corpus(packed, tmp_path, write, load, caplog):
    write("tree/about.po", po("a", "un", "fr"))
    write("tree/library/os.po", po("b", "deux", "fr"))
    write("tree/library/test.po", po("c", "trois", "fr"))
    write("tree/library/stray.po", po("d", "vier", "de"))
    write("tree/library/notes.md", "")
    write("tree/.git/old.po", po("e", "cinq", "fr"))
    unit = '<tuv lang="fr"><seg>six</seg></tuv><tuv lang="en"><seg>f</seg></tuv>'
    write("tree/more/memory.tmx", f"<tmx><body><tu>{unit}</tu></body></tmx>")
    tree = tmp_path / "tree"
    spec = shutil.make_archive(tmp_path / "all", "zip", tmp_path, "tree") if packed else tree
    assert load(spec) == {"train": [("a", "un"), ("b", "deux"), ("c", "trois"), ("f", "six")]}
    assert "stray.po" in caplog.text and "library/notes.md" in caplog.text


def test_a_tree_of_many_languages_gives_the_one_asked_for(tmp_path, write, load):
    for lang, word in {"de": "Tür", "en": "door", "fr": "porte"}.items():
        write(f"locale/{lang}/LC_MESSAGES/app.po", po("door", word))
        write(f"web/site.{lang}.po", po("the door", word))
    assert load(tmp_path) == {"train": [("door", "porte"), ("the door", "porte")]}
    assert load(tmp_path, ("de", "en")) == {"train": [("Tür", "door"), ("Tür", "the door")]}


def test_a_tree_without_the_language_is_refused(tmp_path, write, load):
    write("a/one.po", po("door", "Tür", "de"))
    write("b/two.po", po("wall", "Wand", "de"))
    with pytest.raises(UserError, match="holds de, not en and fr"):
        load(tmp_path)
    write("c/de/LC_MESSAGES/app.po", po("roof", "Dach"))
    with pytest.raises(UserError, match="holds de, not en and fr"):
        load(tmp_path)


def test_names_of_splits_come_before_a_tree(tmp_path, write, load):
    write("test.po", po("a", "un"))
    write("old/one.po", po("b", "deux"))
    assert load(tmp_path) == {"train": [("b", "deux")], "test": [("a", "un")]}
    write("train.po", po("c", "trois"))
    assert load(tmp_path)["train"] == [("c", "trois")]


def test_held_out_text_comes_from_the_first_corpus_and_from_no_other(nmt, tmp_path, write):
    write("own.tsv", table("own", 40))
    write("other/train.tsv", table("other", 30) + table("Own", 40))
    write("other/test.tsv", table("unused", 5))
    command = ["run", "--langs", "en", "fr", "--corpus", "own.tsv", "--corpus", "other"]
    nmt(*command, "--out", "run", "--until", "clean", cwd=tmp_path)
    held = [x for name in ("dev", "test") for x in read_lines(tmp_path / f"run/download/{name}.en")]
    trained = [line.lower() for line in read_lines(tmp_path / "run/clean/source.txt")]
    assert len(held) == 4 and all(line.startswith("own") for line in held)
    assert not set(held) & set(trained)
    corpora = json.loads((tmp_path / "run/clean/counts.json").read_bytes())["corpora"]
    found = [(each["name"], each["kept"], each["overlap"]) for each in corpora]
    assert found == [("own.tsv", 36, 0), ("other", 66, 4)]


def test_a_change_in_any_corpus_is_seen(tmp_path, write):
    corpora = [write("a.tsv", table("a", 40)), write("b/deep/x.po", po("b", "deux")).parents[1]]
    for count in (37, 38):
        api.run(tmp_path / "run", langs=("en", "fr"), corpus=corpora, until="download")
        assert len(list(read_lines(tmp_path / "run/download/train.en"))) == count
        write("b/new.po", po("c", "trois"))


def test_no_corpus_leaves_its_password_in_the_counts(tmp_path, write, server):
    server.files["/b.tsv?token=secret"] = table("b", 5).encode()
    corpora = [write("a.tsv", table("a", 40)), f"{server.url}/b.tsv?token=secret"]
    api.run(tmp_path / "run", langs=("en", "fr"), corpus=corpora, until="clean")
    assert not any(b"secret" in p.read_bytes() for p in tmp_path.glob("run/*/*") if p.is_file())
