"""Ids as exports spell them."""

import re


def tidy_identifier(value: str | float) -> str:
    """123, 123.0 and "123.0" are one id: data frames write all three."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", str(value).strip())
