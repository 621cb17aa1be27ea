"""Turns a file's bytes into text."""

import chardet

from supplymind.harness.errors import brief

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# Among all encodings, short French and Danish files are misread.
COMMON = (*UNICODE, "cp1252", "cp1251", "cp932", "cp949", "gb18030")


def decode(data: bytes, encoding: str | None = None) -> str:
    """In the encoding named, or else the likeliest. Its UnicodeError names no file."""
    if encoding is None:
        guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=COMMON, compat_names=False)
        encoding = guess["encoding"]
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise UnicodeError(f"unknown encoding {brief(encoding)}. Name one such as cp1250") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnicodeError(f"line {line} is not text in {error.encoding}. Save the file as UTF-8") from None
