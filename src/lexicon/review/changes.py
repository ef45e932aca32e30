"""From what a reviewer does to a concept, to the decisions that are written for it."""

import re
from collections.abc import Iterator, Sequence

from medsyn.lexicon.codes import checked_codes, sound_codes
from medsyn.lexicon.concepts import Group, Kind, Review, Verdict
from medsyn.lexicon.decisions import Change
from medsyn.lexicon.index import Index
from medsyn.support.errors import UserError
from medsyn.text.semantic_tags import without_tag
from medsyn.text.term_keys import term_key, tidy_term

_TYPED = re.compile(r'\s*"[^"]*"(?=\s*(?:[,;]|$))|(?:[^,;]|(?<=\d),(?=\d))+')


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
        """Commas part several terms, unless they are in quotes or the index has the text whole."""
        items = [text] if self._index.store.find(text) else _TYPED.findall(text)
        terms = [re.sub(r'^"(.*)"$', r"\1", item.strip()) for item in items if item.strip()]
        if not terms or not all(any(map(str.isalnum, term)) for term in terms):
            raise UserError("A term needs a letter or a digit. Part several with commas.")
        known = set(map(term_key, self._group.synonyms))
        for term in map(without_tag, terms):
            if term_key(self._as_indexed(term)) not in known:
                yield from self.decide(term, "accepted")

    def keep(self) -> Iterator[Change]:
        """Makes a concept of a name alone."""
        yield Change(self._group, "named", self._group.head)

    def code(self, text: str) -> Iterator[Change]:
        known = {code for each in self._group.codes for code in sound_codes(each)}
        return (Change(self._group, "coded", c) for c in checked_codes(text) if c not in known)

    def uncode(self, code: str) -> Iterator[Change]:
        yield Change(self._group, "uncoded", code)

    def check(self, key: str, is_right: bool) -> Iterator[Change]:
        yield Change(self._group, "right" if is_right else "wrong", key)

    def rename(self, name: str) -> Iterator[Change]:
        """The old name keeps any verdict on it. Otherwise it stays as a term if a note has it."""
        group, old = self._group, self._index.store.find(self._group.head)
        yield self._named(name := tidy_term(without_tag(name)))
        is_undecided = not group.votes.get(("term", term_key(group.head)))
        if is_undecided and old and old.notes and term_key(name) != term_key(group.head):
            yield Change(group, "accepted", group.head)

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
            yield Change(group, "rejected", text)

    def delete(self) -> Iterator[Change]:
        yield Change(self._group, "deleted")

    def settle(self, kind: Kind, value: str, sense: str | None = None) -> Iterator[Change]:
        """Take one side of a disagreement, for everyone."""
        votes = (each for some in self._group.disputes.values() for each in some)
        if (kind, value, sense) not in {(each.kind, each.value, each.sense) for each in votes}:
            raise UserError("That disagreement has changed. Look at it again.")
        change = self._named(value) if kind == "named" else Change(self._group, kind, value, sense)
        yield change._replace(settles=True)

    def _named(self, name: str) -> Change:
        for other in self._review.groups.values():
            if other is not self._group and term_key(name) in map(term_key, other.synonyms):
                raise UserError(f"“{name}” is in the concept “{other.head}”. Join the two instead.")
        return Change(self._group, "named", name)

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
