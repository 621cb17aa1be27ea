"""Turns a file's bytes into text, as a browser does."""

import codecs
import re

import chardetng_py
import webencodings

from supplymind.harness.errors import brief

# By the detector's name. It cannot be limited to these, and takes a few Russian or Chinese words for rarer
# encodings of the same bytes. Any other guess is too often wrong, and the file is refused unless it is UTF-8.
RECOGNISED = {
    "windows-1252": "cp1252",
    "windows-1251": "cp1251",
    "KOI8-U": "cp1251",
    "Shift_JIS": "cp932",
    "gb18030": "gb18030",
    "EUC-JP": "gb18030",
    "ISO-8859-5": "gb18030",
}
# The detector gets each once: over thousands of rows, a lone £ adds up to Japanese.
_WORD_BEYOND_ASCII = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][\x40-\xff]*")
_WESTERN = b"fr"  # a Western country's domain settles a near tie for Windows-1252


def decode(data: bytes, encoding: str | None = None) -> str:
    """By its byte-order mark, else in the encoding named or the likeliest. A UnicodeError names no file."""
    if encoding is None:
        words = b"" if data.isascii() else b" ".join(dict.fromkeys(_WORD_BEYOND_ASCII.findall(data)))
        encoding = RECOGNISED.get(
            chardetng_py.detect(b" %b " % words, allow_utf8=True, tld=_WESTERN), "utf-8"
        )
    try:
        text, _ = webencodings.decode(
            data, webencodings.Encoding(encoding, codecs.lookup(encoding)), "strict"
        )
    except LookupError:
        raise UnicodeError(f"unknown encoding {brief(encoding)}. Name one such as cp1250") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnicodeError(f"line {line} is not text in {encoding}. Save the file as UTF-8") from None
    # Without its mark, UTF-16 comes out as Western letters with a NUL beside each. Other letters are lost.
    if len(text) / 4 < text.count("\0") != len(text) / 2:
        raise UnicodeError(
            "this is not text, or it is UTF-16 with no byte-order mark. Save the file as UTF-8"
        )
    return text.replace("\0", "")
