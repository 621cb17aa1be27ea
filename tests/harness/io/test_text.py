from itertools import combinations_with_replacement

import pytest

from supplymind.harness.io.text import decode

TABLE = "date,site,sku,units\n2025-01-01,{},3\n"


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        *(("Łódź,🥛", each) for each in ("utf-8", "utf-8-sig", "utf-16")),
        *(("Köln,café", each) for each in ("utf-16-le", "utf-16-be")),
        ("Besançon,crème brûlée", "cp1252"),
        ("København,rødgrød", "cp1252"),
        ("Москва,молоко", "cp1251"),
        ("Казань,хлеб", "cp1251"),
        ("東京,コーヒー", "cp932"),
        ("上海,牛奶", "gb18030"),
        ("广州,面包", "gb18030"),
        *(("서울,부산,우유", each) for each in ("euc-kr", "utf-16-le")),
        ("encoding: cp1252,é", "utf-8"),
    ],
)
def test_common_encodings_are_recognised(names, encoding):
    assert decode(TABLE.format(names).encode(encoding)) == TABLE.format(names)


WORDS = "café Qté thé pâté pêche Liège Nîmes Öl Äpfel maçã Forlì Tromsø Århus piña CAFÉ à 5°C µg £2.50 2,50€"


@pytest.mark.parametrize("rows", [1, 3000])
def test_one_or_two_western_words_are_enough(rows):
    for words in combinations_with_replacement(WORDS.split(), 2):
        text = TABLE.format(",".join(words)) * (rows if words[0] == words[1] else 1)
        assert decode(text.encode("cp1252")) == text


def test_what_is_not_text_is_refused():
    with pytest.raises(UnicodeError, match="Save the file as UTF-8"):
        decode(bytes(range(256)) * 4)


@pytest.mark.parametrize("encoding", ["cp1250", "ISO-8859-2", "utf-8-sig", "UTF-16"])
def test_any_other_can_be_named(encoding):
    assert decode(TABLE.format("Łódź,żur").encode(encoding), encoding) == TABLE.format("Łódź,żur")


@pytest.mark.parametrize(("encoding", "message"), [("utf-8", "not text in utf-8"), ("utf-9", "unknown enc")])
def test_a_wrong_encoding_is_refused(encoding, message):
    with pytest.raises(UnicodeError, match=message):
        decode(b"caf\xe9", encoding)


@pytest.mark.parametrize(("rows", "every"), [(3, 1), (3000, 7), (20_000, 20_000)])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Łódź", "utf-8"), ("€2.00", "utf-8"), ("€2.00", "cp1252"), ("Köln", "cp1252"), ("£3", "cp1252")],
)
def test_one_sign_among_figures_does_not_pass_for_another_script(name, encoding, rows, every):
    text = "".join(f"2025-01-01,{'North' if (row + 1) % every else name},milk,3\n" for row in range(rows))
    assert decode(text.encode(encoding)) == text
