"""What is worked out for many pairs at once, against a plain reading of each pair."""

import re
from itertools import product
from random import Random

import numpy as np

from medsyn.lexicon.scoring.candidates import LongFormSearch
from medsyn.lexicon.scoring.features.differences import Differences
from medsyn.lexicon.table.lemmas import Lemma, Lemmas
from medsyn.text.lemmas import content_words

WORDS = ["of", "the", "ii", "2", "lung", "left", "lobe", "loss", "s/p", "échec"]
_chance = Random(0)
PHRASES = [tuple(_chance.choices(WORDS, k=_chance.choice([1, 2, 3, 4, 70]))) for _ in range(80)]


def plainly_compared(first, second):
    one, other = content_words(first), content_words(second)
    shared = [word for word in one if word in other]
    if not shared:
        return [0] * 6, first, second
    own, others = (tuple(word for word in each if word not in shared) for each in (one, other))
    is_turned = len("".join(own)) > len("".join(others))
    features = [
        *(min(3, len(shared)), one[-1] == other[-1], one[0] == other[0], is_turned),
        shared != [word for word in other if word in one],
        len(first) - len(one) != len(second) - len(other),
    ]
    return features, *((others, own) if is_turned else (own, others))


def test_shared_words_and_differing_parts():
    pairs = np.array(list(product(range(len(PHRASES)), repeat=2)))
    shared, parts, short, long = Differences(PHRASES).of(pairs)
    features = np.array(list(shared.values())).T.tolist()
    found = [(each, parts[a], parts[b]) for each, a, b in zip(features, short, long, strict=True)]
    assert found == [plainly_compared(PHRASES[a], PHRASES[b]) for a, b in pairs]
    assert Differences(PHRASES).of(pairs[:0]).parts == []


def test_long_forms_have_a_short_forms_letters_in_order():
    lemmas = Lemmas([Lemma(" ".join(words), words, notes=2) for words in PHRASES])
    shorts = ["l" + "".join(rest) for size in (1, 3) for rest in product("loge2éx", repeat=size)]
    _, in_order = LongFormSearch(lemmas, range(len(lemmas))).rows_with(shorts)
    assert list(zip(*in_order, strict=True)) == [
        (place, row)
        for place, short in enumerate(shorts)
        for row, key in enumerate(lemmas.keys)
        if re.match("".join(f"[^{c}]*+{c}" for c in short.removesuffix("x")), key) and key[0] == "l"
    ]
