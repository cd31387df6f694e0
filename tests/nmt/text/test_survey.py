from itertools import islice, product

import pytest

from nmt.text.lines import read_lines
from nmt.text.survey import suited_kind

JAPANESE = [
    f"{who} は {what} を 見 た 。"
    for who, what in product("私彼猫", ("映画", "写真", "東京 タワー"))
]


@pytest.mark.parametrize(
    ("lines", "kind"),
    [
        (["The dog sleeps.", "The dog barks."], "moses"),
        (JAPANESE, "none"),
        ([line.replace(" ", "") for line in JAPANESE] * 5, "moses"),
        (["วันนี้อากาศดี ฉันจะไปตลาด", "เขาชอบอ่านหนังสือ แต่ไม่มีเวลา"], "moses"),
        (["the 猫 sleeps", "the 猫 purrs"], "moses"),
        (["abandon", "l'eau", "chat", "chien.", "maison"], "char"),
        ([], "moses"),
    ],
)
def test_the_text_decides_the_kind(lines, kind):
    assert suited_kind(lines, "xx") == kind


def test_real_japanese_and_chinese(corpora):
    japanese = list(islice(read_lines(corpora / "tanaka-en-ja/train.ja.gz"), 200))
    chinese = islice(read_lines(corpora / "tico19-en-zh/all.zh.gz"), 200)
    assert suited_kind(japanese, "ja") == "none"
    assert suited_kind([line.replace(" ", "") for line in japanese], "ja") == "moses"
    assert suited_kind(chinese, "zh") == "moses"
