"""The encoding of a text file that a user saved."""

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "latin_1"]


def encoding_of(content: bytes) -> str:
    """The codec that reads `content` and drops its byte-order mark."""
    sample = content[:4096] if content.isascii() else content
    guess = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=9).best()
    return guess.encoding.replace("utf_8", "utf_8_sig") if guess else "utf_8_sig"
