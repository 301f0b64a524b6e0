"""The encoding of a text file that a user saved."""

import codecs
from contextlib import suppress

_ENCODINGS = ["utf_16", "utf_16_le", "cp1252", "latin_1"]


def encoding_of(content: bytes) -> str:
    """The codec that reads `content`, which may be only a file's start, and drops its byte-order mark."""
    # Valid UTF-8 is never guessed at: the library takes a few Chinese words among English for Latin-1.
    if b"\0" not in content:
        with suppress(UnicodeDecodeError):
            codecs.utf_8_decode(content)
            return "utf_8_sig"
    from charset_normalizer import from_bytes

    sample = content[:4096] if content.isascii() else content
    guess = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=9).best()
    return guess.encoding if guess else "utf_8_sig"
