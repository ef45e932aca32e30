"""Spells out a mention's abbreviations, each in the sense that its sentence and note favour."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medsyn.data.contexts import Context, find_contexts
from medsyn.data.records import Mention, Note
from medsyn.models.hybrid.encoder import Encoder
from medsyn.models.hybrid.long_forms import LongForms
from medsyn.models.hybrid.note_tfidf import NoteTfidf, content_of
from medsyn.support.progress import progress
from medsyn.text.abbreviations import MAX_SHORT_LETTERS, has_capitals, is_in_capitals, letters_of
from medsyn.text.words import Phrase, plain_phrase, plain_words, signed_words

_MAX_LOWER_CASE_LETTERS = 5
_SHORT_FORM = re.compile(r"(?!(?:ii+|iv|vi+|ix|xi+)$)[a-z][a-z\d]+")  # Latin, and not a number

# The evidence for a long form is a weighted sum. It is taken if that outweighs the doubt.
_MISFIT = 1.5
_IN_NOTE = 3.0
_IN_POOL, _SMALL_POOL = 1.5, 3000
_DEFINED = 0.7  # times the log of how often
_TOPIC = 6.0  # times the similarity of the closest note that mentions it
_SAME_TOPIC = 0.5
_SENTENCE = 3.0  # times its cosine with the words around the mention
_DOUBT_LOWER_CASE = 1.0
_DOUBT_VOWEL = 2.0  # in lower case, so that it may well be a word
_DOUBT_INSIDE_PHRASE = 2.0


class _Choices(NamedTuple):
    phrases: list[Phrase]
    priors: NDArray[np.float64]
    """(phrases,), the evidence that does not depend on the mention."""
    vectors: NDArray[np.float32]
    notes: NDArray[np.int64]
    """The pool's notes that mention any of the phrases."""
    owners: NDArray[np.int64]
    """For each of `notes`, which phrase it mentions."""


class AbbreviationExpander:
    """Replaces the abbreviations in a mention by their long forms.

    A long form comes from the mention's note, from the pool, or from the training notes.
    """

    def __init__(
        self, encoder: Encoder, pool: Sequence[Mention], topics: NoteTfidf, expand: bool
    ) -> None:
        self._encoder, self._topics, self._expand = encoder, topics, expand
        self._found: dict[Mention, Phrase] = {}
        self._notes_of: dict[Phrase, set[int]] = defaultdict(set)
        for mention in pool:
            self._notes_of[plain_phrase(mention.text)].add(topics.ids[mention.note])
        self._defined: dict[str, Counter[Phrase]] = defaultdict(Counter)
        for letters, counts in encoder.usage.long_forms.items():
            self._defined[letters].update(counts)
        for letters, phrase in topics.definitions:
            self._defined[letters][phrase] += 1
        self._long_forms = LongForms(self._notes_of, self._defined)
        # The more phrases there are, the likelier it is that one fits by chance.
        self._in_pool = _IN_POOL - math.log(max(1, len(self._notes_of) / _SMALL_POOL))
        self._choices = cache(self._find_choices)

    def of(self, mentions: Sequence[Mention]) -> list[Phrase]:
        if new := {mention for mention in mentions if mention not in self._found}:
            by_note = sorted(new, key=lambda mention: mention.note.id)
            pairs = zip(by_note, find_contexts(by_note), strict=True)
            for mention, context in progress(pairs, "Spelling out", "mentions", len(new)):
                self._found[mention] = self._sense(mention, context)
        return [self._found[mention] for mention in mentions]

    def _sense(self, mention: Mention, context: Context) -> Phrase:
        if not self._expand:
            return plain_phrase(mention.text)
        pieces = list(_pieces(mention.text))
        defined = content_of(mention.note.text).definitions
        letters = letters_of([word for piece in pieces for word in piece])
        is_ordinary = mention.text.islower() and self._encoder.usage.ordinariness(letters) > 1
        if letters in defined and not is_ordinary:  # "COLD" may be defined, and "cold" still cold
            return defined[letters]
        case_tells = not is_in_capitals(context.sentence)
        first = context.positions[0]
        follows_number = first > 0 and context.sentence[first - 1][0].isdigit()
        words: list[str] = []
        for piece in pieces:
            in_capitals, letters = has_capitals("".join(piece)), letters_of(piece)
            long_form = defined.get(letters) if in_capitals else None
            in_capitals &= case_tells
            longest = MAX_SHORT_LETTERS if in_capitals else _MAX_LOWER_CASE_LETTERS
            could_be_short = 2 <= len(letters) <= longest and _SHORT_FORM.fullmatch(letters)
            is_unit = follows_number and not in_capitals
            if not long_form and could_be_short and not is_unit:
                doubt = self._doubt(letters, in_capitals) + _DOUBT_INSIDE_PHRASE * (len(pieces) > 1)
                long_form = self._guess(letters, doubt, mention.note, context)
            words += long_form or plain_words(piece)
        return tuple(words)

    def _doubt(self, letters: str, in_capitals: bool) -> float:
        """The evidence that this is an ordinary word, which a long form has to outweigh."""
        doubt = self._encoder.usage.ordinariness(letters)
        if in_capitals:
            return doubt
        if any(vowel in letters for vowel in "aeiouy"):
            return 2 * doubt + _DOUBT_LOWER_CASE + _DOUBT_VOWEL
        return min(doubt, _DOUBT_VOWEL) + _DOUBT_LOWER_CASE  # "chf" is no word, however common

    def _guess(self, letters: str, doubt: float, note: Note, context: Context) -> Phrase | None:
        choices = self._choices(letters)
        if not choices.phrases:
            return None
        around = [w for i, w in enumerate(context.sentence) if i not in context.positions]
        sentence = self._encoder.surroundings([plain_words(around)]).numpy(force=True)[0]
        topic = np.zeros(len(choices.phrases))
        np.maximum.at(topic, choices.owners, self._topics.similarities(note)[choices.notes])
        in_note = np.array(list(map(content_of(note.text).has, choices.phrases)))
        evidence = (
            choices.priors
            + _IN_NOTE * in_note
            + _TOPIC * topic.clip(max=_SAME_TOPIC)
            + _SENTENCE * _products(choices.vectors, sentence)
        )
        if len(own := set(plain_words(context.mention_words))) > 1:
            # "QT" in "QT prolongation" does not stand for "QTc prolongation".
            evidence[[phrase[-1] in own for phrase in choices.phrases]] = -np.inf
        return choices.phrases[evidence.argmax()] if evidence.max() > doubt else None

    def _find_choices(self, letters: str) -> _Choices:
        misfits = self._long_forms.misfits(letters)
        phrases = list(misfits)
        encoded = self._encoder.phrases([(letters,), *phrases]).numpy(force=True)
        short, vectors = encoded[0], encoded[1:]
        priors = [
            _DEFINED * math.log1p(self._defined[letters][phrase])
            + self._pool_evidence(letters, phrase)
            - _MISFIT * misfits[phrase]
            for phrase in phrases
        ]
        notes = [self._notes_of.get(phrase, ()) for phrase in phrases]
        return _Choices(
            phrases,
            np.array(priors) + _products(vectors, short),
            vectors,
            np.array([note for each in notes for note in each], dtype=np.int64),
            np.repeat(np.arange(len(phrases)), list(map(len, notes))),
        )

    def _pool_evidence(self, letters: str, phrase: Phrase) -> float:
        if phrase not in self._notes_of:
            return 0
        return _IN_POOL if self._defined[letters][phrase] else self._in_pool


def _products(vectors: NDArray[np.float32], vector: NDArray[np.float32]) -> NDArray[np.float32]:
    """Without BLAS, whose threads would go on spinning while torch's need the cores."""
    return np.asarray(np.einsum("pd,d->p", vectors, vector))


def _pieces(text: str) -> Iterator[list[str]]:
    """Single words, except that a short form such as "A-T" or "HIV-1" stays together."""
    for chunk in text.split():
        words = list(signed_words(chunk))
        if has_capitals(chunk) and not re.search("[a-z]{3}", chunk):
            yield words
        else:
            yield from ([word] for word in words if plain_words([word]))
