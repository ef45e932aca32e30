"""From what a reviewer does to a concept, to the decisions that are written for it."""

import re
from collections.abc import Iterator, Sequence

from medsyn.lexicon.codes import checked_codes
from medsyn.lexicon.concepts import Group, Kind, Review, Verdict
from medsyn.lexicon.decisions import Change
from medsyn.lexicon.index import Index
from medsyn.support.errors import UserError
from medsyn.text.term_keys import term_key, tidy_term


class Changes:
    """Each public method is an action of the page. It refuses what would contradict the review."""

    def __init__(self, index: Index, review: Review, group: Group) -> None:
        self._index, self._review, self._group = index, review, group

    def decide(self, term: str, verdict: Verdict, sense: str | None = None) -> Iterator[Change]:
        """On the name, it only chooses a sense."""
        is_name = term_key(term := self._as_indexed(term)) == term_key(self._group.head)
        if is_name and not (sense and verdict == "accepted"):
            raise UserError("That term names the concept. Rename or delete the concept instead.")
        if not is_name:
            self._require_consistent(term, verdict)
        yield Change(self._group, verdict, term, sense)

    def add(self, text: str) -> Iterator[Change]:
        """Commas part several terms, unless the text is in quotes or the index has it whole."""
        quoted = re.fullmatch(r'\s*"(.+)"\s*', text)
        is_one = quoted or self._index.store.find(text)
        terms = [quoted[1] if quoted else text] if is_one else re.split(r"[,;](?!\d)", text)
        for term in list(filter(str.strip, terms)) or [text]:
            if term_key(self._as_indexed(term)) != term_key(self._group.head):
                yield from self.decide(term, "accepted")

    def keep(self) -> Iterator[Change]:
        """Makes a concept of a name alone."""
        yield Change(self._group, "named", self._group.head)

    def code(self, text: str) -> Iterator[Change]:
        return (Change(self._group, "coded", code) for code in checked_codes(text))

    def uncode(self, code: str) -> Iterator[Change]:
        yield Change(self._group, "uncoded", code)

    def check(self, key: str, is_right: bool) -> Iterator[Change]:
        yield Change(self._group, "right" if is_right else "wrong", key)

    def rename(self, name: str) -> Iterator[Change]:
        """The old name stays as a term if a note has it, which a misspelling's rarely does."""
        group, name = self._group, tidy_term(name)
        if self._review.groups.get(term_key(name), group) is not group:
            raise UserError(f"“{name}” is another concept's name. Join the two instead.")
        yield Change(group, "named", name)
        old = self._index.store.find(group.head)
        if term_key(name) != term_key(group.head):
            kind: Kind = "accepted" if old and old.notes else "removed"
            yield Change(group, kind, group.head, group.sense_of(group.head), settles=True)

    def join(self, other: str) -> Iterator[Change]:
        """`other` is a concept's id. Its terms, codes and decisions become this one's."""
        if (joining := self._review.by_id(other)) in (None, self._group):
            raise UserError("That concept is gone, or is this one. Choose another.")
        assert joining is not None
        yield Change(self._group, "joined", joining.id)

    def split(self, terms: Sequence[str]) -> Iterator[Change]:
        """The first of the terms names a new concept. The old one rejects them all."""
        group, keys = self._group, list(map(term_key, terms))
        if not keys or not set(keys) <= group.verdicts.keys():
            raise UserError("Tick the terms that should leave this concept.")
        if (new := self._review.named(terms[0])).started:
            raise UserError(f"“{new.head}” is a concept already. Reject it here instead.")
        yield Change(new, "named", new.head)
        for text in terms:
            yield Change(new, "accepted", text, group.sense_of(text))
            yield Change(group, "rejected", text, settles=True)

    def delete(self) -> Iterator[Change]:
        yield Change(self._group, "deleted")

    def settle(self, kind: Kind, value: str, sense: str | None = None) -> Iterator[Change]:
        """Take one side of a disagreement, for everyone."""
        votes = (each for some in self._group.disputes.values() for each in some)
        if (kind, value, sense) not in {(each.kind, each.value, each.sense) for each in votes}:
            raise UserError("That disagreement has changed. Look at it again.")
        changes = (
            self.rename(value) if kind == "named" else [Change(self._group, kind, value, sense)]
        )
        return (each._replace(settles=True) for each in changes)

    def _require_consistent(self, term: str, verdict: Verdict) -> None:
        key, ours = term_key(term), set(map(term_key, self._group.synonyms))
        for name, other in self._review.groups.items():
            own = other.verdicts.get(key)
            is_theirs = name == key or (own and own.kind == "accepted" and not own.sense)
            if other is self._group or verdict == "rejected" or not is_theirs:
                continue
            if any(each.kind == "narrower" for each in filter(None, map(other.verdicts.get, ours))):
                raise UserError(f"This concept is narrower than “{other.head}”. Change that first.")
            if verdict == "accepted" and name == key:
                raise UserError(
                    f"“{term}” is a concept of its own. Join the two, or mark it narrower."
                )

    def _as_indexed(self, text: str) -> str:
        """The index's spelling, so that "hepatitis a" and "Hepatitis A" are one term."""
        if term_key(text := tidy_term(text)) in self._group.verdicts:
            return text
        return term.text if (term := self._index.store.find(text)) else text


ACTIONS = [name for name in vars(Changes) if not name.startswith("_")]
