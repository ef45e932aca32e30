import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import STORED, marked, medsyn, metrics_in, write_jsonl
from medsyn import load_model
from medsyn.text.cleaning.cleaner import clean


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<P ALIGN=left>chest&nbsp;<B>pa</B>in<BR/>gout</P><!-- a <b> -->", "chest pain gout"),
        ("<title>T</title><script>a<b</script><div title='a>b'>gout <del>not</del></div>", "gout"),
        ("<![if !supportLists]>1.<![endif]><p>gout<o:p></o:p></p>", "1. gout"),
        ("<tr><td>deep<td>vein</tr>", "| deep | vein"),
        ("&lt;p&gt;D&amp;amp;C&lt;/p&gt;", "D&C"),
        ("<p>BP <90 and &lt;b&gt; &#233;</p>", "BP <90 and <b> é"),
        (
            r"Note: {\rtf1{\fonttbl{\f0 Arial;}}{\*\generator W;}M\'e9ni\u232?re\par gout} end",
            "Note: Ménière gout end",
        ),
        (
            r'{\rtf1{\field{\*\fldinst{HYPERLINK "u"}}{\fldrslt{\ul gout}}} throm\-bosis}',
            "gout thrombosis",
        ),
        (r"{\rtf1\uc gout}", "gout"),
        ("<S>cough <O>wheeze <A>asthma <P>steroids", "<S>cough <O>wheeze asthma steroids"),
        (
            "<p>Hb <baseline, BP </= 90, K <normal range and >3</p>",
            "Hb <baseline, BP </= 90, K <normal range and >3",
        ),
        ("<title><style><p nowrap>gout</p><x-y>now</x-y>", "<title><style> gout now"),
        ('&lt;span class="a"&gt;gout', "gout"),
        (r"{\rtf1 {\deleted no\'e9 }gout \v secret\v0 now}", "gout now"),
        (r"{\rtf1 a\par\r\nChest\par\.br\pain}", "a Chest pain"),
        (r"{\\rtf1\\ansi a\\par\r\nChest \\b pain}", "a Chest pain"),
        (r"{\E\rtf1\E\ansi Chest \E\b pain}", "Chest pain"),
        ("Plan\nfever\\nno cough\\near pain\\nausea", "Plan fever no cough ear pain\\nausea"),
        ("[LOCATION_OTHER] [AGE_OVER_89] [PROFESSION] [Patient ID]", "___ ___ ___ ___"),
        ("tum-\nor", "tumor"),
        (r"D\T\C\.br\\H\gout\N\\X0D0A\10\S\9", "D&C gout 10^9"),
        (r"chest pain\r\nno\tfever\ncaf\u00e9 \"a\"", 'chest pain no fever café "a"'),
        ("pain_x000D_\ngout", "pain gout"),
        (
            "throm\xadbo\u200bsis re\ufb02ux \uff21\uff26\u202fb\x00c e\u0301 a\u2011fib",
            "thrombosis reflux AF b c é a-fib",
        ),
        ("MÃ©niÃ¨re Â°C â‰¥ 2", "Ménière °C ≥ 2"),
        ("voilÃ  tout, Î²-blocker", "voilà tout, β-blocker"),
        ("vÃ³mito, náusea", "vómito, náusea"),
        ("MÃƒÂ©niÃƒÂ¨re", "Ménière"),
        ("fever\x85Crohn\x92s", "fever Crohn\u2019s"),
        (
            "[**Name 1**] <PERSON> <DATE_TIME> [Patient Name] **NAME[A B] @AGE@ {{x}} XXXX",
            " ".join(["___"] * 8),
        ),
        (
            "throm-\r\n bosis, hyper-\ntension, ANTI-\nCOAGULANT",
            "thrombosis, hypertension, ANTICOAGULANT",
        ),
        (
            "cross-\nsectional follow-\nup T-\ncell non-\ntender",
            "cross-sectional follow-up T-cell non-tender",
        ),
    ],
)
def test_what_was_written_comes_out(source, expected):
    assert " ".join(clean(source).text.split()) == expected


@pytest.mark.parametrize(
    "text",
    [
        "BP <90 and HR >100, p <b or >c",
        "H&P; D&C; I&notes; R&D",
        "attack [TIA], 48,XXXX, 10 µg/m², ½, “no”, NÃO",
        "HER2-\nPlan: pre-\nand postoperative",
        "pain\\nausea\nand more",
        r"pain\nausea, erythema\tenderness",
        "loss of consciousness [LOC], [ID] consult, [gestational age]",
        "GI-\nno pain; pre-\nor postoperative",
    ],
)
def test_ordinary_text_stays(text):
    assert clean(text).text == text


PIECES = ["<p>", "</b>", "<!--", "-->", "<a b='", "&amp;", "&", "{\\rtf1 ", "}", "{", "\\par "]
PIECES += ["\\'e9", "\\u8", "\\", "\\n", "\\.br\\", "\xad", "\ufb01", "Ã©", "[NAME]", "-\n", "\r\n"]
PIECES += [" ", "a", "<"]
NOISE = st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12).map("".join)


@given(st.lists(NOISE, min_size=2, max_size=5))
def test_a_word_that_survives_leads_back_to_itself_and_forth_again(gaps):
    source = "".join(f"{gap} ZQ{number}QZ " for number, gap in enumerate(gaps))
    cleaned = clean(source)
    for word in re.finditer(r"ZQ\dQZ", cleaned.text):
        start, end = cleaned.to_source(word.span())
        assert source[start:end] == word[0] or "\\" in source[:start]
        assert word[0] in source[start:end]
        assert word[0] in cleaned.text[slice(*cleaned.from_source((start, end)))]


@pytest.mark.parametrize(
    "source",
    [
        "<p>a\nb</p><p>No <i>«re\ufb02ux</i>&nbsp;dis\xadease» now</p>",
        "{\\rtf1{\\fonttbl{\\f0 reflux;}}\\f0 No {\\b «reflux}\\~dis\\-ease» now}",
        "a\\.br\\No «reflux\\X20\\dis-\nease» now",
    ],
)
def test_a_phrase_keeps_its_exact_span_through_several_steps(source):
    mention = marked(source)
    cleaned = clean(mention.note.text)
    span = re.search("reflux disease", cleaned.text).span()
    assert (cleaned.to_source(span),) == mention.spans
    assert cleaned.from_source(mention.spans[0]) == span


@pytest.mark.parametrize("copies", [1, 2000])
def test_each_garbled_word_leads_back_to_its_own_characters(copies):
    def garble(text):
        return text.encode().decode("sloppy-windows-1252")

    written = "5 µg → “Ménière” \u2013 боль в животе, 38°\n" * copies
    cleaned = clean(source := garble(written))
    assert cleaned.text == written
    for word in re.finditer(r"\S+", written):
        assert source[slice(*cleaned.to_source(word.span()))] == garble(word[0])


def test_a_new_model_reads_through_markup_and_a_stored_one_as_it_did(trained):
    plain, awkward = marked("No «reflux» now"), marked("<p>No <b>«re\ufb02ux»</b> now</p>")
    new, old = load_model(trained("elmo") / "model"), load_model(STORED / "folder-1/elmo")
    for model, is_alike in ((new, True), (old, False)):
        vectors = model.embed([plain, awkward], model.view(1, "avg"))
        assert np.allclose(*vectors, atol=1e-6) == is_alike


def test_gold_offsets_are_those_of_the_source(tmp_path):
    texts = {"<p>«re\ufb02ux»</p>": "R", "«refluxes»": "R", "«redux»": "X"}
    notes = [
        {"id": n, "text": m.note.text, "mentions": [{"spans": m.spans, "concept": concept}]}
        for n, (m, concept) in enumerate(zip(map(marked, texts), texts.values(), strict=True))
    ]
    gold, out = write_jsonl(tmp_path / "gold.jsonl", notes), tmp_path / "out"
    medsyn("evaluate", "model=ngram", "data=files", f"data.tune={gold}", f"out={out}")
    assert metrics_in(out)["mrr"] == 1
    first = json.loads((out / "rankings.jsonl").read_text().splitlines()[0])
    assert first["query"]["spans"] == [[3, 8]]
