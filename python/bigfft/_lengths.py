"""The lengths at which transforms are fast."""

from ._library import InvalidError, fitted, library


def next_fast_length(length: int) -> int:
    """The least length from this one on that is fast for complex and real transforms."""
    fast = int(library.bigfft_next_fast_length(fitted(length, 64)))
    if fast < 0:
        raise InvalidError(f"a length must be from 1 to 2^48, not {length}")
    return fast
