"""Turns a file's bytes into text."""

from collections.abc import Sequence

import chardet

from supplymind.harness.errors import brief

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# Among all encodings, short French and Danish files are misread.
COMMON = (*UNICODE, "cp1252", "cp1251", "cp932", "gb18030")


def decode(data: bytes, encoding: str | Sequence[str] | None = None) -> str:
    """In the encoding named, or the likeliest of several. Raises UnicodeError, which names no file."""
    names = [encoding] if isinstance(encoding, str) else encoding or COMMON
    if not isinstance(encoding, str):
        encoding = chardet.detect(
            data,
            max_bytes=len(data) + 1,
            include_encodings=names,
            no_match_encoding="utf-8",
            compat_names=False,
        )["encoding"]
    try:
        return data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise UnicodeError(f"unknown encoding {brief(encoding)}. Name one such as cp1250") from None
    except UnicodeDecodeError:
        raise UnicodeError(f"the file is not text in {', '.join(names)}. Save it as UTF-8") from None
