import zlib

import numpy as np
import pytest

from medsyn.lexicon.knowledge.records import Concept, Knowledge
from medsyn.lexicon.table.fitted import Fitted
from medsyn.lexicon.table.lemmas import Lemma, Lemmas
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import Spaces
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.table.term_types import TYPES, term_types
from medsyn.support.arrays import unit
from medsyn.text.lemmas import lemma_words

DRUGS = {"aspirin", "insulin", "heparin", "warfarin", "morphine", "prednisone", "zorvex"}


def noise(texts):
    draws = [np.random.default_rng(zlib.crc32(text.encode())).normal(size=64) for text in texts]
    return unit(np.array(draws))


def knows_drugs(texts):
    return unit(noise(texts) + 3 * np.outer([text in DRUGS for text in texts], np.eye(64)[0]))


def types_of(texts, embed=noise, listed=(), unithood=1.0):
    lemmas = Lemmas([Lemma(text, lemma_words(text), 5, 5, unithood) for text in texts])
    spaces = Spaces(*map(QuantisedVectors.of, [embed(texts), *[np.zeros((len(texts), 2))] * 5]))
    concepts = [Concept(text, "mock", kind, [(text, "label")], []) for text, kind in listed]
    table = Table(lemmas, spaces, None, Knowledge(concepts, [], {}), [], False, 0, None)
    return [TYPES[n] for n in term_types(table, np.arange(len(texts)), embed, Fitted())]


def test_endings_and_head_words_need_no_encoder_or_vocabulary():
    expected = {
        "pancreatitis": "finding",
        "pain in the chest": "finding",
        "chest pains": "finding",
        "amoxicillin": "drug",
        "partial nephrectomy": "procedure",
        "mammogram": "test",
        "CT of the liver": "test",
        "femoral arteries": "anatomy",
        "patient tolerated": "other",
        "usual sterile fashion": "other",
        "prognosis": "other",
    }
    assert dict(zip(expected, types_of(list(expected)), strict=True)) == expected


def test_a_vocabulary_types_a_phrase_but_does_not_make_an_analyte_a_drug():
    listed = [("frozen shoulder", "finding"), ("sodium", "drug"), ("small", "anatomy")]
    assert types_of([text for text, _ in listed], listed=listed) == ["finding", "test", "other"]


def test_an_unknown_word_takes_the_type_of_the_seeds_near_it():
    assert types_of(["zorvex", "window", "Tuesday"], knows_drugs) == ["drug", "other", "other"]


def test_a_phrase_that_never_stands_alone_is_a_fragment():
    assert types_of(["obstructive pulmonary disease"], unithood=0.02) == ["other"]


@pytest.mark.parametrize("texts", [["window"], ["?", "12", "of"]])
def test_a_table_with_nothing_medical(texts):
    assert types_of(texts) == ["other"] * len(texts)
