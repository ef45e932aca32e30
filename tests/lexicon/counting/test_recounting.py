"""Counts that an update has changed equal those of counting everything."""

import random

import numpy as np
import pytest

from medsyn.data.records import Note
from medsyn.lexicon.counting.counted import Counts
from medsyn.lexicon.counting.surroundings import WordRows
from medsyn.lexicon.counting.terms import count_terms
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.shard_store import ShardStore
from medsyn.support.workers import Workers

PHRASES = [
    *("shortness of breath", "shortness of\nbreath", "staph. aureus", "rib pain", "rib", "GOUT"),
    *("hepatitis A", "HEPATITIS A", "hepatitis a", "AS", "gout (podagra)", "pain in the rib"),
    *("rib. pain. gout", "pain. gout"),
]
KEYS = [
    *("shortness", "shortness of breath", "breath", "staph", "staph. aureus", "aureus", "rib"),
    *("rib pain", "pain", "pain in the rib", "hepatitis", "hepatitis A", "hepatitis a", "AS"),
    *("gout", "podagra", "absent", "rib. pain. gout"),
]


@pytest.fixture
def store(tmp_path):
    (tmp_path / "shards").mkdir()
    return ShardStore(tmp_path / "shards", Workers(1))


def random_note(chance):
    """Notes of one patient often share a sentence, which then counts only in the earliest."""

    def sentence():
        own = random.Random(chance.randrange(40))
        joint = own.choice([" ", ", ", " and ", " of the "])
        return f"Has {joint.join(own.choices(PHRASES, k=own.randint(1, 3)))}"

    text = chance.choice([". ", ".\n", "\n\n"]).join(
        sentence() for _ in range(chance.randint(1, 7))
    )
    date = f"2020-01-{chance.randint(10, 28)}"
    return Note(f"n{chance.random()}", text, f"p{chance.randrange(25)}", date=date, is_clean=True)


def all_of(counted):
    rows = np.arange(len(counted.occurrences))
    matrices, around = counted.pooled(rows, len(rows))
    words = WordRows(rows, (rows[:, None] % [3, 7]).astype(np.float32))
    return (
        [(each.note_ids.tolist(), *each[1:4]) for each in counted.occurrences],
        [each.toarray().tolist() for each in matrices[:2] + matrices[3:]],
        [each.tolist() for each in matrices.slots.tocoo().coords],
        matrices.slots.data.tolist(),
        around.in_sentences(words, rows).sums.tolist(),
    )


@pytest.mark.parametrize("seed", range(6))
def test_notes_and_terms_come_and_go(seed, store, tmp_path):
    chance, earlier = random.Random(seed), None
    batches = [[random_note(chance) for _ in range(3)] for _ in range(9)]
    for night in range(5):
        shards = Shards(store, store.clean(batches))
        keys = sorted(chance.sample(KEYS, len(KEYS) - 3))
        updated, full = count_terms(shards, keys, earlier), count_terms(shards, keys)
        assert all_of(updated) == all_of(full)
        text = " ".join(" ".join(note.text for some in batches for note in some).split())
        for key, found, expected in zip(keys, updated.occurrences, full.occurrences, strict=True):
            assert len(found.examples) >= min(len(expected.examples), 3)
            assert all(each.sentence in text for each in found.examples)
            assert {each.term.lower() for each in found.examples} <= {key.lower()}
        (folder := tmp_path / str(night)).mkdir()
        updated.counts.save(folder)
        earlier = Counts.load(folder)
        chance.choice(batches).pop()
        batches = [*filter(None, batches), [random_note(chance) for _ in range(2)]]


def test_a_term_whose_example_is_withdrawn_gets_the_one_that_it_had_hidden(store):
    batches = [[Note(str(n), text)] for n, text in enumerate(["Has gout.", "Has gout.", "Well."])]
    earlier = count_terms(Shards(store, store.clean(batches)), ["gout"]).counts
    [found] = count_terms(Shards(store, store.clean(batches[1:])), ["gout"], earlier).occurrences
    assert [each.sentence for each in found.examples] == ["Has gout."]


@pytest.mark.parametrize("change", ["withdrawn", "copied"])
def test_an_example_that_a_longer_term_now_covers_is_kept_once(change, store):
    texts = ["Has shortness of breath today.", "Some shortness, mild.", "Well.", "Fine."]
    batches = [[Note(str(n), text)] for n, text in enumerate(texts)]
    earlier = count_terms(Shards(store, store.clean(batches)), ["shortness"]).counts
    if change == "withdrawn":
        del batches[1]
    else:
        batches.append([Note("9", texts[0])])
    shards, keys = Shards(store, store.clean(batches)), ["shortness", "shortness of breath"]
    updated, full = (count_terms(shards, keys, each).occurrences[0] for each in (earlier, None))
    assert list(updated.examples) == list(full.examples)


@pytest.mark.parametrize("name", ["totals.npz", "passages.txt", "arrays.bin"])
def test_damaged_counts_are_not_used(name, store, tmp_path):
    count_terms(Shards(store, store.clean([[Note("1", "Gout.")]])), ["gout"]).counts.save(tmp_path)
    assert Counts.load(tmp_path)
    (path := tmp_path / name).write_bytes(path.read_bytes()[:-2] if "txt" in name else b"")
    assert Counts.load(tmp_path) is None
