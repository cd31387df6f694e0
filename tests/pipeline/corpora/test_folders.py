import pytest

from nmt.errors import UserError
from pipeline import api


def test_files_that_are_not_used_are_named(tmp_path, load, write, caplog):
    for name in ("512_train_fr_en", "devel", "extra", "old/train"):
        for lang in ("en", "fr"):
            write(f"{name}.{lang}", f"{name} {lang}")
    write("test_2020.fr", "alone")
    assert load(tmp_path) == {
        "train": [("512_train_fr_en en", "512_train_fr_en fr")],
        "dev": [("devel en", "devel fr")],
    }
    assert f"{tmp_path}: passed over extra.en, extra.fr, old/, test_2020.fr." in caplog.messages


def test_a_link_that_leads_nowhere_is_refused(tmp_path, write, nmt):
    write("corpus/train.tsv", "a\tb")
    (tmp_path / "corpus/test.tsv").symlink_to("moved.tsv")
    command = ["download", "corpus", "--langs", "en", "fr", "--out", "out"]
    assert "link to moved.tsv" in nmt(*command, cwd=tmp_path, fails=True).stderr


def test_files_are_chosen_by_variant_and_by_any_code(tmp_path, load, write):
    for tag in ("eng", "pt_BR", "pt-PT"):
        write(f"train.{tag}", tag)
    assert load(tmp_path, ("en", "pt-PT")) == {"train": [("eng", "pt-PT")]}
    assert load(tmp_path / "train.pt_BR", ("pt", "en")) == {"train": [("pt_BR", "eng")]}
    with pytest.raises(UserError, match="several kinds of pt: pt-BR, pt-PT"):
        load(tmp_path, ("en", "pt"))


def test_a_table_of_other_languages_is_no_side(tmp_path, load, write):
    write("train.en-de.txt", "a\tb")
    write("train.fr", "c")
    with pytest.raises(UserError, match="no en file"):
        load(tmp_path)


def sgml(**documents):
    return "".join(f'<doc docid="{d}"><seg id="1">{t}</seg></doc>' for d, t in documents.items())


def test_wmts_folder_gives_the_source_and_its_reference_by_document(tmp_path, load, write):
    for name in ("fren-src.fr", "fren-ref.en", "csen-src.en", "csen-ref.cs"):
        write(f"news-{name}.sgm", sgml(a="wrong", b="wrong"))
    write("news-fren-src.en.sgm", sgml(a="one", b="two"))
    write("news-fren-ref.fr.sgm", sgml(b="deux", a="un"))
    assert load(tmp_path) == {"train": [("one", "un"), ("two", "deux")]}
    write("news-fren-ref.fr.sgm", '<refset trglang="cs">' + sgml(a="jedna", b="dva"))
    with pytest.raises(UserError, match="declares that it holds cs, not fr"):
        load(tmp_path)


def test_iwslts_folder_is_read_without_its_details_of_talks(tmp_path, load, write):
    for lang, word in (("en", "and"), ("fr", "et")):
        write(
            f"train.tags.en-fr.{lang}", f"<url>http://talk</url>\n{word}\n<title>{word}</title>\n"
        )
        write(f"TED.tst2010.en-fr.{lang}.xml", f"<mteval>{sgml(a=f'R&D &amp; {word}')}</mteval>")
    assert load(tmp_path, test_from=str(tmp_path / "TED.tst2010.en-fr.en.xml")) == {
        "train": [("and", "et")],
        "test": [("R&D & and", "R&D & et")],
    }


def test_a_folder_with_a_known_name_is_asked_about(tmp_path, load, write, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("demo/first/download/train.en", "a run's")
    assert len(load("demo")) == 3
    write("demo/train.tsv", "a\tb")
    with pytest.raises(UserError, match=r"\./demo for the folder, or known:demo"):
        load("demo")
    assert load("./demo") == {"train": [("a", "b")]}
    assert len(load("known:demo")) == 3


def test_xml_in_a_folder_counts_only_if_it_holds_pairs(tmp_path, load, write):
    write("Books.en-fr.en", "one")
    write("Books.en-fr.fr", "un")
    write("Books.en-fr.xml", "<cesAlign><linkGrp/></cesAlign>")
    sides = '<src lang="en"><seg id="1">two</seg></src><ref lang="fr"><seg id="1">deux</seg></ref>'
    assert load(tmp_path) == {"train": [("one", "un")]}
    write("test.xml", f"<dataset><doc>{sides}</doc></dataset>")
    assert load(tmp_path)["test"] == [("two", "deux")]


def test_a_download_leaves_no_mixture_of_two_corpora(tmp_path, write):
    for name in ("a/train.en", "a/train.fr", "a/train.de", "a/test.tsv", "b.tsv"):
        write(name, f"{name}\tx")
    out = tmp_path / "out"
    api.download(tmp_path / "a", langs=("en", "fr"), out=out)
    with pytest.raises(UserError, match=r"test\.en, .*test\.fr of an earlier download"):
        api.download(tmp_path / "b.tsv", langs=("en", "fr"), out=out)
    assert (out / "train.en").read_text() == "a/train.en x\n"
    api.download(tmp_path / "a", langs=("en", "de"), out=out)  # which changes no file


def test_commands_pass_on_the_variant_that_was_asked_for(tmp_path, write):
    path = write("a.csv", "en,zh-CN,zh-TW\n" + "".join(f"horse {i},马,馬\n" for i in range(9)))
    api.download(path, langs=("en", "zh-TW"), out=tmp_path / "plain")
    api.run(tmp_path / "run", corpus=path, langs=("en", "zh-TW"), until="download")
    for folder in ("plain", "run/download"):
        assert set((tmp_path / folder / "train.zh").read_text("utf-8").split()) == {"馬"}
