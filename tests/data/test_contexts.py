import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from helpers import marked
from medsyn.data.contexts import find_contexts
from medsyn.data.records import Mention, Note


@pytest.mark.parametrize(
    ("text", "sentence", "words"),
    [
        ("Well. Has «chest pain» now. Home.", "Has chest pain now .", "chest pain"),
        ("«Left atrium» is «dilated».", "Left atrium is dilated .", "Left atrium dilated"),
        ("Now non«ischemic» type", "Now non ischemic type", "ischemic"),
        ("Low «vit. D» level. Fine.", "Low vit . D level .", "vit . D"),
        ("«Rib» pain. Aside. A «fracture».", "Rib pain . A fracture .", "Rib fracture"),
    ],
)
def test_a_mention_gets_its_sentence_and_only_its_own_words(text, sentence, words):
    [context] = find_contexts([marked(text)])
    assert context.sentence == tuple(sentence.split())
    assert context.mention_words == tuple(words.split())


def test_a_context_does_not_depend_on_other_mentions():
    whole, part = marked("«nonischemic» type"), marked("non«ischemic» type")
    assert find_contexts([part, whole]) == [*find_contexts([part]), *find_contexts([whole])]


@given(st.text("ab1./' \né-", min_size=1, max_size=40), st.data())
def test_the_words_of_a_mention_spell_it(text, data):
    edges = sorted(data.draw(st.sets(st.integers(0, len(text)), min_size=2, max_size=6)))
    spans = tuple(zip(edges[::2], edges[1::2], strict=False))
    visible = "".join("".join(text[start:end].split()) for start, end in spans)
    assume(visible)
    [context] = find_contexts([Mention(Note("n", text), spans)])
    assert "".join(context.mention_words) == visible
