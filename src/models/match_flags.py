"""What a model can say about a match."""

from enum import IntFlag


class MatchFlags(IntFlag):
    """The reasons why two mentions match.

    Stored as bits in outcomes.npz and in indexes, so the values stay as they are.
    """

    ABBREVIATION = 1
    SPELLING = 2
    MEANING = 4
    CONTEXT = 8
    CONTRAST = 16
    NARROWER = 32
    BROADER = 64

    @property
    def reasons(self) -> list[str]:
        return [str(flag.name).lower() for flag in self & ~NOT_SYNONYM]

    @property
    def is_synonym(self) -> bool:
        return not self.value & NOT_SYNONYM.value

    @property
    def relation(self) -> str:
        """Of the candidate to the query."""
        return next((str(flag.name).lower() for flag in self & NOT_SYNONYM), "synonym")


NOT_SYNONYM = MatchFlags.CONTRAST | MatchFlags.NARROWER | MatchFlags.BROADER
