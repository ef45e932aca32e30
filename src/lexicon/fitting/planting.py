"""Plants made-up shorthand and misspellings in notes, which gives pairs with known answers."""

import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from medsyn.data.records import Note
from medsyn.lexicon.counting.mining import Mined
from medsyn.lexicon.counting.words import Words
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.terms.matching import Matcher
from medsyn.lexicon.terms.pieces import Batch
from medsyn.text.cleaning.edits import Edit, Rewrite
from medsyn.text.function_words import PROSE
from medsyn.text.lemmas import is_filler

_VOWELS, _LETTERS = "aeiou", "abcdefghilmnoprstuvy"
_LEAST_NOTES, _SHORTEST_WORD = 6, 6
_COMMONEST, _SHARE_OF_COMMONEST, _SHARE_PLANTED = 1000, 0.7, 0.2  # shorthand is for common terms
_TWICE, _IN_CAPITALS = 0.25, 0.7
_PROSE = re.compile(rf"\b(?:{'|'.join(sorted(PROSE))}) ", re.IGNORECASE)
_MARKS = re.compile(r"(?:,| and| of|(?<=[a-m])\.)(?= )")
_LINKS = re.compile(r",? (?:and|or) |, ")


class Plant(NamedTuple):
    """A variant that takes the place of a term in some of its notes."""

    term: str
    variant: str
    share: float
    """Of the term's occurrences. 0 is one of them, and at 1 the notes no longer have the term."""
    is_real: bool = False
    """Whether it is a short form that clinicians use."""


def misspelling(words: list[str], chance: random.Random) -> str:
    def misspell(word: str) -> str:
        at = chance.randrange(1, len(word) - 1)
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        other = chance.choice(_VOWELS if letter in _VOWELS else _LETTERS)
        edits = [tail, other + tail, tail[0] + letter + tail[1:], letter * 2 + tail]
        return head + chance.choice(edits)

    once = _in_longest(words, misspell).split()
    if chance.random() < _TWICE and len(word := chance.choice(once)) > 4:
        once[once.index(word)] = misspell(word)
    return " ".join(once)


def clipping(words: list[str], chance: random.Random) -> str:
    """As "abdo pain" and "alk phos" are made."""

    def clip(word: str) -> str:
        return word[: chance.randint(3, min(6, len(word) - 3))] if len(word) > 5 else word

    return " ".join(map(clip, words)) if chance.random() < 0.2 else _in_longest(words, clip)


def contraction(words: list[str], chance: random.Random) -> str:
    """As "mgmt", "appt" and "abx" are made."""

    def contract(word: str) -> str:
        inner = [letter for letter in word[1:-1] if letter not in _VOWELS]
        kept = sorted(chance.sample(range(len(inner)), min(len(inner), chance.randint(0, 2))))
        return word[0] + "".join(inner[at] for at in kept) + chance.choice([word[-1]] * 2 + ["x"])

    return _in_longest(words, contract)


def acronym(words: list[str], chance: random.Random) -> str:
    """As "SOB", "htn", "f/u" and "NG tube" are made."""
    tail = words[-1:] if len(words) > 2 and chance.random() < 0.15 else []
    letters = ""
    for word in words[: len(words) - len(tail)]:
        if not is_filler(word) or chance.random() < 0.5:
            inner = [letter for letter in word[2:-1] if letter not in _VOWELS]
            more = 2 if len(words) == 1 else chance.random() < 0.2 * (len(word) > 8)
            kept = sorted(chance.sample(range(len(inner)), min(len(inner), more)))
            letters += word[0] + "".join(inner[at] for at in kept)
    if len(letters) == 2 and chance.random() < 0.3:
        letters = "/".join(letters)
    return " ".join([letters.upper() if chance.random() < _IN_CAPITALS else letters, *tail])


def choose_plants(
    notes: Sequence[Note],
    spare: Iterable[str],
    shares: Sequence[float],
    listed: Mapping[str, str] = {},
    seed: int = 0,
) -> list[Plant]:
    """Variants for the frequent terms but those in `spare`, each with one of `shares`.

    A term gets its short form if that is `listed`, and else perhaps a new one that the notes lack.
    """
    written, chance = Words(Shards.of(notes)), random.Random(seed)
    taken = {part for word in written.words for part in (word, *re.split("[-/]", word))}
    spared = {word for text in spare for word in text.casefold().split()}
    plants, used = [], set[str]()
    for rank, term in enumerate(Mined(written, _LEAST_NOTES)):
        words, share = term.split(), chance.choice(shares)
        is_drawn = chance.random() < (_SHARE_OF_COMMONEST if rank < _COMMONEST else _SHARE_PLANTED)
        if spared.issuperset(words) or not all(map(str.isalpha, words)):
            continue
        if (short := listed.get(term)) and short not in used | spared:
            used.add(short)
            taken.add(short)
            is_acronym = len(words) > 1 and chance.random() < _IN_CAPITALS
            plants.append(Plant(term, short.upper() if is_acronym else short, share, True))
        elif max(map(len, words)) >= _SHORTEST_WORD and is_drawn:
            weights = (2, 3, 2, 1) if len(words) == 1 else (1, 2, 0.5, 6)
            [make] = chance.choices([misspelling, clipping, contraction, acronym], weights)
            variant = make(words, chance)
            if new := set(variant.casefold().split()) - taken:
                taken |= new
                plants.append(Plant(term, variant, share * (make is not misspelling)))
    return plants


def planted(notes: Iterable[Note], plants: Sequence[Plant]) -> Iterator[Note]:
    """The notes, with each variant in about its share of the places that have the term.

    Some variants go by the note, and some by chance. Others go by the word before them, as
    shorthand does that belongs to set phrases, and so share few contexts with their term.
    """
    notes, seen = list(notes), set[str]()
    found = Matcher([plant.term for plant in plants]).find(Batch(note.text for note in notes))
    for number, (note, matches) in enumerate(zip(notes, found, strict=True)):
        edits: list[Edit] = []
        longest = {match.start: match for match in matches}  # the longer of two comes later
        for term, start, end in longest.values():
            if edits and start < edits[-1].end:
                continue
            plant, word_before = plants[term], note.text[:start].rsplit(maxsplit=1)[-1:]
            place = (number, (number, start), word_before)[len(plant.term) % 3]
            draw = random.Random(f"{place} {plant.term}").random()
            if draw < plant.share or plant.term not in seen:
                edits.append(Edit(start, end, plant.variant))
            seen.add(plant.term)
        yield replace(note, text=Rewrite(note.text, edits).text)


def telegraphic(note: Note) -> Note:
    """The note without articles, pronouns and auxiliary verbs.

    In a third of the notes, lists and sentences also run on without their marks, and in another
    third, lists are joined by slashes.
    """
    text = _PROSE.sub("", note.text)
    styles = text, _MARKS.sub("", text), _LINKS.sub("/", text)
    return replace(note, text=styles[len(text) % len(styles)])


def _in_longest(words: list[str], change: Callable[[str], str]) -> str:
    longest = max(words, key=len)
    return " ".join(change(word) if word == longest else word for word in words)
