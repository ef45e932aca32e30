"""A hash of text that stored files can rely on."""

import hashlib


def stable_hash(*parts: str | None) -> int:
    """Hash some strings to a signed 64-bit integer that is the same in every process.

    Indexes store it: do not change it.
    """
    joined = "\0".join([part or "" for part in parts]).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(joined, digest_size=8).digest(), signed=True)
