import random

import numpy as np
import pytest

from medsyn.data.records import Note
from medsyn.lexicon.cohort.mentions import Finder
from medsyn.lexicon.counting.terms import count_terms
from medsyn.lexicon.definition.concepts import listed_concepts
from medsyn.lexicon.definition.definition import Definition
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.terms.matching import Matcher, Matches, locate
from medsyn.lexicon.terms.pieces import Batch
from medsyn.text.cleaning.cleaner import clean
from medsyn.text.term_keys import term_key

TERMS = [
    *("gout", "AS", "as", "gout A", "ALL-related", "Staph. aureus", "vit. D", "#NOF"),
    *("gout, AS", "Crohn's", "a-fib", "lack of sleep", "Ménière"),
]
WORDS = [
    *TERMS,
    *("Gout", "GOUT", "A", "Staph.", "aureus", "vit.", "D", "lack of", "Sleep", "THE", "no"),
    *("Crohn\u2019s", "a\u2010fib", "Me\u0301nie\u0300re", "[**Name**]", "&amp;", "ß", "/", "("),
]
GAPS = [" ", " ", " ", "  ", "\t", "\n", "\r\n", "\n\n", ". ", ", ", ": ", "\xa0", "-"]


@pytest.mark.parametrize("seed", range(20))
def test_a_build_counts_the_mentions_that_a_cohort_finds(seed):
    chance = random.Random(seed)
    texts = [
        "".join(chance.choice(WORDS) + chance.choice(GAPS) for _ in range(chance.randrange(40)))
        for _ in range(30)
    ]
    shards = Shards.of(Note("n", clean(text).text) for text in texts)
    counted = count_terms(shards, list(map(term_key, TERMS))).occurrences
    hits = Finder(Definition(listed_concepts(TERMS))).find([Note("n", text) for text in texts]).hits
    for term, counts in zip(TERMS, counted, strict=True):
        found = [(n, hit) for n, some in enumerate(hits) for hit in some if hit.term == term]
        assert counts.total == len(found) > 0
        assert counts.note_ids.tolist() == sorted({note for note, _ in found})
        assert {example.term.casefold() for example in counts.examples} == {term.casefold()}
        for note, hit in found:
            written = clean(texts[note][slice(*hit.span)]).text
            assert term_key(written).casefold() == hit.example.term.casefold() == term.casefold()


def test_offsets_are_those_of_each_text_whatever_its_white_space():
    texts = ["", " \n", "\x1f\U0001f600 rib\u2003\n fx\0", "x" * 4100 + " rib  fx", "Rib fx"]
    found = Matcher(["rib fx"]).find(Batch(texts))
    assert found == [[], [], [(0, 3, 11)], [(0, 4101, 4108)], [(0, 0, 6)]]


@pytest.mark.parametrize("texts", [[], [""], [" ", "\n"]])
def test_there_is_nothing_to_find_without_text(texts):
    assert Matcher(["gout"]).find(Batch(texts)) == [[] for _ in texts]


def test_a_denial_reaches_past_the_stop_inside_a_term():
    finder = Finder(Definition(listed_concepts(["Staph. aureus", "pneumonia"])))
    [hits] = finder.find([Note("n", "No Staph. aureus or pneumonia. Has pneumonia.")]).hits
    assert [hit.is_affirmed for hit in hits] == [False, False, True]


@pytest.mark.parametrize(
    ("term", "context", "expected"),
    [
        ("MS", "Ms. Lee has\n MS.", ("Ms. Lee has ", "MS", ".")),
        ("MS", "Ms. Lee is well", ("", "Ms", ". Lee is well")),
        ("Crohn's", "Has crohn\u2019s", ("Has ", "crohn's", "")),
        ("MS", "Forms of plaque", ("", "MS", ", Forms of plaque")),
    ],
)
def test_a_term_is_located_in_its_context_or_put_before_it(term, context, expected):
    assert locate(term, context)[:3] == expected


def test_spans_are_cut_as_from_the_whole_text():
    pieces = Batch(["Pt c/o SOB, on O2. No CP.", "Héart  rate 80."]).pieces
    text, chance = pieces.text(), np.random.default_rng(0)
    for count in [0, *range(1, 6)] * 20:
        starts, ends = np.sort(chance.integers(len(text) + 1, size=(2, count)), axis=0)
        assert pieces.cut(starts, ends) == [text[a:b] for a, b in zip(starts, ends, strict=True)]


def test_blanked_sentences_leave_the_others_their_matches_and_numbers():
    chance, matcher = random.Random(0), Matcher(["ALL", "all well", "sob", "Dr"])
    words = ["ALL", "all", "well", "SOB", "had", "Dr"]
    sentences = [f"Now {' '.join(chance.choices(words, k=4))}." for _ in range(40)]
    pieces = Batch(["\n".join(sentences[:25]), "\n".join(sentences[25:])]).pieces
    is_kept = np.array([chance.random() < 0.5 for _ in pieces.sentence_ends])

    def found(some):
        each = Matches(matcher, some)
        excerpts = some.cut(each.places[:, 0], each.places[:, 3])
        columns = each.sentence, each.note, each.term, each.is_acronym, excerpts
        return list(zip(*columns, strict=True))

    assert found(pieces.blanked(is_kept)) == [e for e in found(pieces) if is_kept[e[0]]] != []
