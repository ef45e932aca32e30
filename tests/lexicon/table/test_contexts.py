import numpy as np

from medsyn.data.records import Note
from medsyn.lexicon.counting.terms import count_terms
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.table.contexts import Contexts
from medsyn.lexicon.table.lemmas import Lemma, Lemmas
from medsyn.lexicon.table.quantised import QuantisedVectors


def test_contexts_suggest_a_meaning_whatever_the_spelling_says():
    chance = np.random.default_rng(0)
    kinds = [[f"{kind}{letter}" for letter in "abcdefghij"] for kind in ("lung", "skin")]
    words = [*kinds[0], *kinds[1], "xx"]
    texts = [", ".join(chance.choice([*kinds[0], "xx"], 3)) for _ in range(200)]
    texts += [", ".join(chance.choice(kinds[1], 3)) for _ in range(200)]
    counted = count_terms(Shards.of(Note(str(n), text) for n, text in enumerate(texts)), words)
    rows = [
        Lemma(w, (w,), len(o.note_ids)) for w, o in zip(words, counted.occurrences, strict=True)
    ]
    lemmas = Lemmas([*rows, Lemma.unseen("lungz"), Lemma.unseen("skinz")])
    topics = np.eye(8)[[0] * 10 + [1] * 11 + [0, 1]]  # "xx" looks like a skin term
    meaning = QuantisedVectors.of(topics + 0.1 * chance.normal(size=topics.shape))
    counts = counted.pooled(np.arange(len(words)), len(lemmas))
    *_, short, unseen, _ = (
        Contexts(lemmas, *counts, np.arange(len(lemmas))).spaces(meaning, meaning).expected[:]
    )
    lung, skin = meaning[-2:] @ short
    assert lung > 0.5 > 0 > skin
    assert not unseen.any()
