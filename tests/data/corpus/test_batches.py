import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import corpus_of
from medsyn.data.corpus.batches import SentenceBatch, SentenceLoader, group_by_length
from medsyn.data.corpus.loader import TrainingLoader
from medsyn.data.corpus.prepared import Corpus, write_corpus
from medsyn.data.records import Note


def sentences_in(batches):
    return [
        [batch.words[token] for token in row[1 : length - 1]]
        for batch in batches
        for row, length in zip(batch.tokens, batch.lengths, strict=True)
    ]


def dealt(turns):
    return sentences_in(turn.batch for turn in turns if turn.batch)


def training_loader(corpus, seed=1, ranks=1, rank=0):
    loader = TrainingLoader(SentenceLoader(corpus, batch_tokens=128, seed=seed), seed, ranks)
    loader.rank = rank
    return loader


@pytest.fixture
def corpus(tmp_path):
    return corpus_of(tmp_path, *(f"note n{n} " + "word " * (n % 7) for n in range(100)))


def test_a_batch_holds_each_distinct_word_once():
    batch = SentenceBatch.of([["no", "pain", "no"], ["pain"]])
    assert sorted(batch.words) == ["</S>", "<S>", "no", "pain"]
    assert sentences_in([batch]) == [["no", "pain", "no"], ["pain"]]


@given(st.lists(st.integers(1, 126), max_size=200), st.integers(128, 2000))
def test_batches_obey_the_token_budget_and_lose_no_sentence(lengths, budget):
    lengths = np.array(lengths, dtype=np.int64)
    groups = group_by_length(lengths, budget, np.random.default_rng(0))
    assert sorted(index for group in groups for index in group) == list(range(len(lengths)))
    assert all(len(group) * (lengths[group].max() + 2) <= budget for group in groups)
    assert len(groups) == len(group_by_length(lengths, budget))


def test_each_epoch_is_the_whole_corpus_in_a_new_seeded_order(corpus):
    loader = training_loader(corpus)
    first, second = dealt(loader), dealt(loader)
    assert sorted(first) == sorted(second) == sorted(corpus)
    assert first != second
    assert first == dealt(training_loader(corpus))
    assert first != dealt(training_loader(corpus, seed=2))


@pytest.mark.parametrize("ranks", [2, 3, 4, 50])
def test_ranks_take_equally_many_turns_and_see_each_sentence_once_an_epoch(corpus, ranks):
    loaders = [training_loader(corpus, ranks=ranks, rank=rank) for rank in range(ranks)]
    alone = training_loader(corpus)
    for _ in range(2):
        turns = [turn for step in zip(*loaders, strict=True) for turn in step]
        assert sorted(dealt(turns)) == sorted(corpus)
        assert [turn.seed for turn in turns if turn.batch] == [turn.seed for turn in alone]


@pytest.mark.parametrize("shard_sentences", [7, 30, 99])
def test_shards_hold_each_sentence_once_from_any_start_and_stride(corpus, shard_sentences):
    loader = SentenceLoader(corpus, 128, seed=1, shard_sentences=shard_sentences)
    batches = list(loader.batches(epoch=3))
    assert len(batches) == len(loader)
    assert sorted(sentences_in(batches)) == sorted(corpus)
    for start in range(len(batches)):
        for stride in (1, 2, 5):
            assert sentences_in(loader.batches(3, start, stride)) == sentences_in(
                batches[start::stride]
            )


def test_a_loader_goes_on_from_its_saved_place(corpus):
    loader, resumed = training_loader(corpus), training_loader(corpus)
    turns = iter(loader)
    next(turns)
    resumed.load_state_dict(loader.state_dict())
    rest = dealt(turns)
    assert dealt(resumed)[: len(rest)] == rest


def test_each_sentence_comes_with_its_own_notes_codes(tmp_path):
    notes = [
        Note("1", "a. a.", codes=("A",)),
        Note("2", ""),
        Note("3", "none"),
        Note("4", "b", codes=("B",)),
    ]
    write_corpus(notes, tmp_path)
    [batch] = SentenceLoader(Corpus(tmp_path), 128, seed=0)
    found = {
        words[0]: codes for words, codes in zip(sentences_in([batch]), batch.codes, strict=True)
    }
    assert found == {"a": ("A",), "none": (), "b": ("B",)}
