import random

import numpy as np
import pytest

from helpers import read_jsonl
from medsyn import Note, UserError
from medsyn.lexicon.building.terms import find_terms
from medsyn.lexicon.counting.surroundings import WordRows
from medsyn.lexicon.counting.words import Words
from medsyn.lexicon.shards import cleaned, tokens
from medsyn.lexicon.shards.notes import Shards
from medsyn.lexicon.shards.shard_store import ShardStore
from medsyn.lexicon.terms.people import People
from medsyn.support.workers import Workers
from medsyn.text.layout.structure import Layout
from medsyn.text.term_keys import fold


def all_that_is_counted(notes, workers):
    found = find_terms(Shards.of(notes, workers), [])
    terms = [
        (key, sorted(notes[n].id for n in each.note_ids), *each[1:4], each.examples)
        for key, each in zip(found.keys, found.counted.occurrences, strict=True)
    ]
    counts, around = found.counted.pooled(np.arange(len(terms)), len(terms))
    rows = np.arange(len(terms))
    sums = around.in_sentences(WordRows(rows, rows.astype(np.float32)[:, None] % 7), rows).sums
    beside = [each.toarray().tolist() for each in counts[3:]]
    return len(found.shards), terms, found.definitions, found.copies, beside, sums.tolist()


def test_neither_the_shards_nor_the_order_of_the_notes_change_a_count(lexicon_notes, monkeypatch):
    notes = [Note(**each) for each in read_jsonl(lexicon_notes)]
    one, *whole = all_that_is_counted(notes, Workers(1))
    random.Random(0).shuffle(notes)
    monkeypatch.setattr(cleaned, "SHARD_CHARACTERS", 20_000)
    many, *in_parts = all_that_is_counted(notes, Workers(2))
    assert one == 1 < 4 < many
    assert in_parts == whole


def test_words_cut_once_for_each_chunk_are_those_of_each_sentence():
    choices = random.Random(0).choices
    words = [*"A I AS ALL type pain HER2- a-fib #NOF c++ (x) SEVERE Stra\xdfe".split(), "Dr. Lee"]  # noqa: SIM905
    gaps = [" ", " ", " ", ". ", ", ", "\n", "\t", "\n\n"]
    texts = ["".join(map(str.__add__, choices(words, k=n), choices(gaps, k=n))) for n in range(99)]
    (ids, ends), (types, *_), *_ = tokens.tokenise_shard([(text, None, set()) for text in texts])
    expected, expected_ends = ["."], []
    for masked in map(People().learn_and_mask, texts):
        for start, end in Layout(masked).spans:
            expected += [*fold(tokens._WORD.findall(masked[start:end])), "."]
        expected_ends.append(len(expected))
    assert ([types[each] for each in ids], ends.tolist()) == (expected, expected_ends)
    assert sorted(types) == sorted(set(expected))


def test_a_sample_takes_from_each_patient_before_it_takes_twice_from_one():
    notes = [Note(f"a{n}", f"Day {n:03}", "often") for n in range(100)]
    notes += [Note(f"b{n}", f"Day {n:03}", f"once{n}") for n in range(9)]
    samples = [(s := Shards.of(each)).notes(s.even_sample(70)) for each in (notes, notes[::-1])]
    assert samples[0] == samples[1]
    assert len({note.patient for note in samples[0]}) == len(samples[0]) == 10


@pytest.fixture
def small_shelf(tmp_path, monkeypatch):
    monkeypatch.setattr(cleaned, "SHARD_CHARACTERS", 1)
    return ShardStore(tmp_path, Workers(1))


def test_the_shards_that_were_finished_are_not_made_again(small_shelf, tmp_path):
    def until_killed():
        yield from notes[:3]
        raise KeyboardInterrupt

    notes = [Note(str(n), f"Has gout, day {n}.") for n in range(5)]
    with pytest.raises(KeyboardInterrupt):
        small_shelf.clean(cleaned.in_batches(until_killed()))
    finished = {path: path.stat().st_ino for path in tmp_path.iterdir()}
    shards = Shards(small_shelf, small_shelf.clean(cleaned.in_batches(notes)))
    assert Words(shards).singles["gout"] == 5
    assert len(finished) == 9
    assert finished == {path: path.stat().st_ino for path in finished}


def test_a_damaged_shard_gives_one_message(small_shelf, tmp_path):
    names = small_shelf.clean([[Note("1", "Has gout.")]])
    [path] = tmp_path.glob("*.texts.npz")
    path.write_bytes(path.read_bytes().replace(b"gout", b"goat"))
    with pytest.raises(UserError, match="without --update"):
        Words(Shards(small_shelf, names))
