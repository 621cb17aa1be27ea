"""Turns a file's bytes into text."""

import codecs
import math
from collections.abc import Sequence

from supplymind.harness.errors import brief

UNICODE = ("utf-8", "utf-16", "utf-16-le", "utf-16-be")
# Among all encodings, short French and Danish files are misread.
COMMON = (*UNICODE, "cp1252", "cp1251", "cp932", "gb18030")


def decode(data: bytes, encoding: str | Sequence[str] | None = None) -> str:
    """In the encoding named, or the likeliest of several. Raises UnicodeError, which names no file."""
    from charset_normalizer import from_bytes

    names = [encoding] if isinstance(encoding, str) else encoding or COMMON
    try:
        allowed = [codecs.lookup(name).name.removesuffix("-sig") for name in names]
    except LookupError:
        raise UnicodeError(f"unknown encoding {brief(encoding)}. Name one such as cp1250") from None
    # Odd-looking text is still text, and the word "encoding" in it says nothing about the file itself.
    best = from_bytes(data, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False).best()
    if best is None:
        raise UnicodeError(f"the file is not text in {', '.join(names)}. Save it as UTF-8")
    return str(best)
