"""Plants synthetic shorthand and misspellings in notes, which gives pairs with known answers."""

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


class SyntheticVariant(NamedTuple):
    """A variant that takes the place of a term in some of its notes."""

    term: str
    variant: str
    share: float
    """The share of the term's occurrences to replace. Even at 0, the first is replaced."""
    is_real: bool = False
    """Whether it is a short form that clinicians use."""


def misspelling(words: list[str], rng: random.Random) -> str:
    """Return the term with a random typo in its longest word, and sometimes a second typo."""

    def misspell(word: str) -> str:
        """Delete, replace, swap or double one random inner letter of the word."""
        at = rng.randrange(1, len(word) - 1)
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        other = rng.choice(_VOWELS if letter in _VOWELS else _LETTERS)
        edits = [tail, other + tail, tail[0] + letter + tail[1:], letter * 2 + tail]
        return head + rng.choice(edits)

    once = _change_longest(words, misspell).split()
    if rng.random() < _TWICE and len(word := rng.choice(once)) > 4:
        once[once.index(word)] = misspell(word)
    return " ".join(once)


def clipping(words: list[str], rng: random.Random) -> str:
    """Return the term with its longest word, or every long word, cut short, as in "abdo pain"."""

    def clip(word: str) -> str:
        """Cut a word of more than five letters to its first three to six."""
        return word[: rng.randint(3, min(6, len(word) - 3))] if len(word) > 5 else word

    return " ".join(map(clip, words)) if rng.random() < 0.2 else _change_longest(words, clip)


def contraction(words: list[str], rng: random.Random) -> str:
    """Return the term with its longest word contracted to a few letters, as in "mgmt" or "abx"."""

    def contract(word: str) -> str:
        """Keep a word's first letter, up to two inner consonants, and its last letter or an "x"."""
        inner = [letter for letter in word[1:-1] if letter not in _VOWELS]
        kept = sorted(rng.sample(range(len(inner)), min(len(inner), rng.randint(0, 2))))
        return word[0] + "".join(inner[at] for at in kept) + rng.choice([word[-1]] * 2 + ["x"])

    return _change_longest(words, contract)


def acronym(words: list[str], rng: random.Random) -> str:
    """Return a random acronym of the term, such as "SOB", "htn", "f/u" or "NG tube"."""
    tail = words[-1:] if len(words) > 2 and rng.random() < 0.15 else []
    letters = ""
    for word in words[: len(words) - len(tail)]:
        if not is_filler(word) or rng.random() < 0.5:
            inner = [letter for letter in word[2:-1] if letter not in _VOWELS]
            more = 2 if len(words) == 1 else rng.random() < 0.2 * (len(word) > 8)
            kept = sorted(rng.sample(range(len(inner)), min(len(inner), more)))
            letters += word[0] + "".join(inner[at] for at in kept)
    if len(letters) == 2 and rng.random() < 0.3:
        letters = "/".join(letters)
    return " ".join([letters.upper() if rng.random() < _IN_CAPITALS else letters, *tail])


def choose_variants(
    notes: Sequence[Note],
    spare: Iterable[str],
    shares: Sequence[float],
    listed: Mapping[str, str] = {},
    seed: int = 0,
) -> list[SyntheticVariant]:
    """Choose a synthetic variant for some of the notes' frequent terms, apart from `spare`.

    A term gets its real short form if that is `listed`, and else perhaps a made-up one that the
    notes lack. Each variant is to replace one of `shares` of its term's occurrences.
    """
    written, rng = Words(Shards.of(notes)), random.Random(seed)
    taken = {part for word in written.words for part in (word, *re.split("[-/]", word))}
    spared = {word for text in spare for word in text.casefold().split()}
    variants, used = [], set[str]()
    for rank, term in enumerate(Mined(written, _LEAST_NOTES)):
        words, share = term.split(), rng.choice(shares)
        is_drawn = rng.random() < (_SHARE_OF_COMMONEST if rank < _COMMONEST else _SHARE_PLANTED)
        if spared.issuperset(words) or not all(map(str.isalpha, words)):
            continue
        if (short := listed.get(term)) and short not in used | spared:
            used.add(short)
            taken.add(short)
            is_acronym = len(words) > 1 and rng.random() < _IN_CAPITALS
            variant = short.upper() if is_acronym else short
            variants.append(SyntheticVariant(term, variant, share, is_real=True))
        elif max(map(len, words)) >= _SHORTEST_WORD and is_drawn:
            weights = (2, 3, 2, 1) if len(words) == 1 else (1, 2, 0.5, 6)
            [make] = rng.choices([misspelling, clipping, contraction, acronym], weights)
            variant = make(words, rng)
            if new := set(variant.casefold().split()) - taken:
                taken |= new
                is_typo = make is misspelling  # which goes in only once
                variants.append(SyntheticVariant(term, variant, 0 if is_typo else share))
    return variants


def plant_variants(notes: Iterable[Note], variants: Sequence[SyntheticVariant]) -> Iterator[Note]:
    """Yield the notes with each variant in place of about its share of its term's occurrences.

    The first occurrence is always replaced. The rest are drawn by note, by position, or by the word
    before them, as for shorthand that belongs to set phrases and so shares few contexts with its
    term.
    """
    notes, seen = list(notes), set[str]()
    found = Matcher([each.term for each in variants]).find(Batch(note.text for note in notes))
    for number, (note, matches) in enumerate(zip(notes, found, strict=True)):
        edits: list[Edit] = []
        longest = {match.start: match for match in matches}  # the longer of two comes later
        for term, start, end in longest.values():
            if edits and start < edits[-1].end:
                continue
            chosen, word_before = variants[term], note.text[:start].rsplit(maxsplit=1)[-1:]
            place = (number, (number, start), word_before)[len(chosen.term) % 3]
            draw = random.Random(f"{place} {chosen.term}").random()
            if draw < chosen.share or chosen.term not in seen:
                edits.append(Edit(start, end, chosen.variant))
            seen.add(chosen.term)
        yield replace(note, text=Rewrite(note.text, edits).text)


def telegraphic(note: Note) -> Note:
    """Return the note in a telegraphic style, without articles, pronouns and auxiliary verbs.

    In a third of the notes, lists and sentences also run on without their marks, and in another
    third, lists are joined by slashes.
    """
    text = _PROSE.sub("", note.text)
    styles = text, _MARKS.sub("", text), _LINKS.sub("/", text)
    return replace(note, text=styles[len(text) % len(styles)])


def _change_longest(words: list[str], change: Callable[[str], str]) -> str:
    """Apply `change` to the longest of the words, and join them all with spaces."""
    longest = max(words, key=len)
    return " ".join(change(word) if word == longest else word for word in words)
