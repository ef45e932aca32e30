"""One reviewer's access to an index and its review. Its methods take and return JSON data."""

from functools import cached_property
from pathlib import Path

from pydantic import validate_call

from medsyn.lexicon.concepts import Group, Review, subject_of
from medsyn.lexicon.decisions import Change, Decisions
from medsyn.lexicon.groups import find_groups
from medsyn.lexicon.index import Index
from medsyn.lexicon.records import FoundGroup, is_ambiguous
from medsyn.lexicon.review.changes import ACTIONS, Changes
from medsyn.lexicon.review.views import ConceptView, Json, describe_sense, shown
from medsyn.lexicon.storage.folder import current_build
from medsyn.lexicon.suggestions import suggest
from medsyn.support.errors import UserError
from medsyn.text.semantic_tags import without_tag
from medsyn.text.term_keys import term_key, tidy_term

_GROUPS_SHOWN = 100


class Session:
    """The page names a concept by its id, and also by its name, since it may not be saved yet."""

    def __init__(self, path: Path, reviewer: str) -> None:
        self._index, self._decisions, self._reviewer = Index(path), Decisions(path), reviewer
        self._decisions.review()  # so that a damaged file stops the command, not the page
        self._judged: set[str] = set()

    def follow_rebuild(self) -> None:
        """Reopen the index if `medsyn build` has replaced it."""
        if current_build(self._index.path) != self._index.build:
            self._index, self._judged = Index(self._index.path), set()
            vars(self).pop("_found_groups", None)

    def version(self) -> Json:
        """It changes with every decision of anyone, and with every build."""
        return {"version": f"{self._index.build.name} {self._decisions.version()}"}

    def overview(self) -> Json:
        """The reviewed concepts, the deleted ones, and the groups that await review."""
        version, review = self.version(), self._decisions.review()
        covered = {term_key(text) for group in review.groups.values() for text in group.synonyms}
        found = [group for group in self._found_groups if group.head.term.key not in covered]
        return version | {
            "reviewer": self._reviewer,
            "reviewed": list(map(self._summary, reversed(review.groups.values()))),
            "deleted": [
                {"id": id, "head": each.head, "reviewer": each.reviewer, "action": each.action}
                for id, each in reversed(review.deleted.items())
            ],
            "found": [
                {
                    "head": head.long_form or head.text,
                    "members": [sense.text for sense, _ in members],
                }
                for head, members in found[:_GROUPS_SHOWN]
            ],
        }

    def search(self, term: str, any_sense: bool = False) -> Json:
        """The concept that has `term`, or a new one. An ambiguous abbreviation gives its senses."""
        term = tidy_term(without_tag(term))
        review, known = self._decisions.review(), self._index.store.find(term)
        head = known.text if known and term_key(term) not in review.groups else term
        if (key := term_key(head)) in review.groups:
            return self._view(review, review.groups[key])
        senses = self._index.senses_among(term, [])
        if is_ambiguous(senses) and not any_sense:
            return {"head": head, "senses": list(map(describe_sense, senses))}
        having = [each for each in review.groups.values() if key in map(term_key, each.synonyms)]
        return self._view(review, having[0] if len(having) == 1 else review.named(head))

    def concept(self, concept: str, head: str = "") -> Json:
        review = self._decisions.review()
        return self._view(review, _group(review, concept, head))

    def judge(self, head: str) -> Json:
        """Have the model rank a name that the index lacks. Other actions need not wait for it."""
        judged = self._judged
        self._index.candidates(head)
        judged.add(head)
        return {}

    def change(self, concept: str, head: str, action: str, arguments: Json) -> Json:
        """Write one of `Changes`, unless it changes nothing, and show the concept afterwards."""
        if action not in ACTIONS:
            raise UserError("There is no such action. Reload the page.")
        group = _group(review := self._decisions.review(), concept, head)
        method = validate_call(getattr(Changes(self._index, review, group), action))
        changes = [(each, self._repeated_by(each)) for each in method(**arguments)]
        if new := [change for change, earlier in changes if not earlier]:
            done: Json = {"action": self._decisions.write(new, self._reviewer), "isNew": True}
        else:
            done = {"action": next((earlier for _, earlier in changes), None), "isNew": False}
        return done if action == "delete" else done | self.concept(group.id, group.head)

    def undo(self, action: str) -> Json:
        """A reviewer may undo their own actions, and anyone's deletion."""
        if not (decisions := self._decisions.standing(action)):
            raise UserError("That is undone already.")
        if (first := decisions[0]).reviewer != self._reviewer and first.kind != "deleted":
            raise UserError(f"Only {first.reviewer} can undo that. Make your own decision instead.")
        after, last = self._decisions.review(without=action), decisions[-1]
        _group(after, last.concept, last.head)  # which refuses a deleted concept
        if twins := set(after.twins) - set(self._decisions.review().twins):
            raise UserError(f"Another concept is now named “{min(twins)}”. Rename that one first.")
        self._decisions.undo(action)
        undone = {
            "undone": {"kind": first.kind, "value": first.value, "key": term_key(first.value)}
        }
        return undone | self.concept(last.concept, last.head)

    def _repeated_by(self, change: Change) -> str | None:
        """The action of this reviewer's that it only repeats, as a click sent twice does."""
        group, kind, value, sense, settles = change
        if settles or kind in ("joined", "deleted"):
            return None
        if not (votes := group.votes.get(subject_of(kind, value))):
            return None
        last = max(votes.values())
        is_same = (last.reviewer, last.kind, last.value, last.sense) == (
            self._reviewer,
            kind,
            value,
            sense,
        )
        return last.action if is_same else None

    def _view(self, review: Review, group: Group) -> Json:
        return ConceptView(self._index, review, group, group.head in self._judged).as_json()

    def _summary(self, group: Group) -> Json:
        may_have_new = (group.started or "") < self._index.store.newest
        suggestions = shown(suggest(self._index, group, ask_model=False)) if may_have_new else []
        return {
            "id": group.id,
            "head": group.head,
            "members": group.members[1:9],
            "new": sum(each.is_new for each in suggestions),
            "disputes": len(group.disputes),
        }

    @cached_property
    def _found_groups(self) -> list[FoundGroup]:
        return find_groups(self._index.store)


def _group(review: Review, concept: str, head: str) -> Group:
    if group := review.by_id(concept):
        return group
    if deletion := review.deleted.get(concept):
        raise UserError(f"{deletion.reviewer} deleted “{deletion.head}”. Restore it under Deleted.")
    if not head:
        raise UserError("This index has no such concept. Search for it by name.")
    return review.named(tidy_term(head))
