from helpers import corpus_of
from medsyn.models.hybrid.pair_batches import PairLoader
from medsyn.models.hybrid.plain_text import PlainText


def test_a_sample_has_each_sentence_once_and_keeps_to_its_size(tmp_path):
    corpus = corpus_of(tmp_path, *["Heart failure (HF)."] * 5, *(f"Day {n}." for n in range(50)))
    text = PlainText.sample(corpus, 1000)
    assert (text.written["HF"], text.words[0]) == (1, "day")
    assert text.definitions == {("hf", ("heart", "failure")): 1}
    assert sum(PlainText.sample(corpus, 30).written.values()) < 30 + 6


def test_a_neighbour_is_another_word_of_the_sentence_within_the_window(tmp_path):
    notes = [" ".join(f"s{note}w{word}" for word in range(10)) for note in range(1100)]
    text = PlainText.sample(corpus_of(tmp_path, *notes), 10**6)
    loader = PairLoader(text, window=2, batch_pairs=1000, seed=0)
    batches = list(loader.batches(epoch=0))
    assert len(batches) == len(loader)
    offsets = set()
    for batch in batches:
        for word, neighbour in zip(batch.words, batch.neighbours, strict=True):
            assert word[:-1] == neighbour[:-1]
            offsets.add(int(neighbour[-1]) - int(word[-1]))
    assert offsets == {-2, -1, 1, 2}
    assert list(loader.batches(epoch=0, start=4)) == batches[4:]
    assert next(loader.batches(epoch=1)) != batches[0]
