from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import corpus_of
from medsyn.text.tokeniser import MAX_SENTENCE_WORDS, REDACTED, tokenise

clinical_text = st.lists(
    st.sampled_from(["[**", "**]", "b.i.d.", "s/p", ". ", "\n", "\r\n", " ", "1.", "Dr", "___"])
    | st.text(max_size=5)
).map("".join)


def sentences(text):
    return [" ".join(sentence.words) for sentence in tokenise(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pt s/p CABG, w/ n/v/d.", ["Pt s/p CABG , w/ n/v/d ."]),
        ("Give 0.5mg b.i.d. for pain. BP 120/80", ["Give 0.5 mg b.i.d. for pain .", "BP 120/80"]),
        ("Crohn's and Ménière, HER2+", ["Crohn 's and Ménière , HER2 +"]),
        ("Seen by Dr. Smith. E. coli grew.", ["Seen by Dr . Smith .", "E . coli grew ."]),
        ("no fever. no cough.", ["no fever .", "no cough ."]),
        ("At [**Hospital. 1\n23**] or ______ today", ["At ___ or ___ today"]),
        ("1. CHF\n2. COPD\n- gout", ["1 . CHF", "2 . COPD", "- gout"]),
        ("Stable\nPlan: home\n\nsigned", ["Stable", "Plan : home", "signed"]),
        ("", []),
        (" \n\n ", []),
    ],
)
def test_clinical_text(text, expected):
    assert sentences(text) == expected


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_a_hard_wrapped_line_does_not_end_its_sentence(line_break):
    text = f"The patient was admitted last week with a flare of her{line_break}COPD and a cough."
    assert sentences(text) == sentences(text.replace(line_break, " "))
    assert len(sentences(text)) == 1


def test_text_without_punctuation_is_cut_into_equal_sentences():
    lengths = [len(sentence.words) for sentence in tokenise("word " * (MAX_SENTENCE_WORDS + 2))]
    assert lengths == [MAX_SENTENCE_WORDS // 2 + 1] * 2


@given(clinical_text)
def test_each_visible_character_is_in_one_word_at_its_offsets(text):
    covered = []
    for sentence in tokenise(text):
        assert sentence.words
        for word, (start, end) in zip(*sentence, strict=True):
            assert word in (text[start:end], REDACTED)
            covered += range(start, end)
    assert covered == sorted(set(covered))
    assert set(covered) >= {index for index, char in enumerate(text) if not char.isspace()}


@given(st.lists(clinical_text, max_size=3))
def test_the_prepared_corpus_has_the_tokenisers_sentences_and_counts(tmp_path_factory, texts):
    texts.append("word " * 300)
    corpus = corpus_of(tmp_path_factory.mktemp("corpus"), *texts)
    expected = [list(sentence.words) for text in texts for sentence in tokenise(text)]
    assert list(corpus) == expected
    assert corpus.word_counts == Counter(word for words in expected for word in words)
