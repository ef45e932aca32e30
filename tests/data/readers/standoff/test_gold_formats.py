"""Invented files in the layout of each gold format."""

import csv
import io
import json
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers import mentions_of, read_gold, write_files
from medsyn.data.demo.layouts import knowtator_xml, pipe_lines
from medsyn.support.errors import UserError

NAME = "01111-222222-ECHO_REPORT"
TEXT = "Écho: the left\natrium is\ndilated. No\nother <findings> & no gout."
MENTIONS = [("C1", [(10, 21), (25, 32)]), ("CUI-less", [(43, 53)]), ("C2", [(59, 63)])]


def quote(text, spans):
    return " ".join(text[start:end] for start, end in spans).replace("\n", " ")


def jsonl(text, mentions):
    marked = [{"concept": concept, "spans": spans} for concept, spans in mentions]
    return {"a.jsonl": json.dumps({"id": NAME, "text": text, "mentions": marked})}


def brat(text, mentions):
    lines = [
        f"N{n}\tReference T{n} UMLS:{concept}\n#{n}\tAnnotatorNotes T{n}\tsure\n"
        f"T{n}\tDisorder {';'.join(f'{a} {b}' for a, b in spans)}\t{quote(text, spans)}\n"
        for n, (concept, spans) in enumerate(mentions)
    ]
    return {f"{NAME}.txt": text, f"{NAME}.ann": "".join(lines), "annotation.conf": "[entities]"}


def knowtator(text, mentions):
    gold = knowtator_xml(f"{NAME}.txt", text, mentions)
    return {f"ALLREPORTS/{NAME}.txt": text, f"ALLSAVED/{NAME}.txt.knowtator.xml": gold}


def share_pipes(text, mentions):
    return {f"ALLREPORTS/{NAME}.txt": text, f"Gold/{NAME}.txt": pipe_lines(f"{NAME}.txt", mentions)}


def semeval_2014(text, mentions):
    return {f"{NAME}.text": text, f"{NAME}.pipe": pipe_lines(f"{NAME}.txt", mentions)}


def semeval_2015(text, mentions):
    lines = [
        f"{NAME}.txt|{','.join(f'{a}-{b}' for a, b in spans)}|{concept}|no|null|patient|null|\n"
        for concept, spans in mentions
    ]
    return {f"{NAME}.text": text, f"{NAME}.pipe.txt": "".join(lines)}


def n2c2(text, mentions):
    def lines(known):
        return "".join(
            f"N{n:03d}||{concept if known else 'unk'}||{'||'.join(f'{a}||{b}' for a, b in spans)}\n"
            for n, (concept, spans) in enumerate(mentions)
        )

    return {
        f"test_note/{NAME}.txt": text,
        f"test_norm/{NAME}.norm": lines(known=True),
        f"test_norm_cui_replaced_with_unk/{NAME}.norm": lines(known=False),
        "test_file_list.txt": NAME,
    }


def snomed(text, mentions):
    notes = io.StringIO()
    csv.writer(notes, lineterminator="\n").writerows(
        [["note_id", "text"], [NAME, text], ["other", "No"]]
    )
    rows = [f"{NAME},{start}.0,{end},{concept}\n" for concept, [(start, end)] in mentions]
    return {
        "notes.csv": notes.getvalue(),
        "gold.csv": "note_id,start,end,concept_id\n" + "".join(rows),
    }


def pubtator(text, mentions):
    rows = [
        f"{NAME}\t{a}\t{b}\t{quote(text, [(a, b)])}\tDisease\t{c}\n" for c, [(a, b)] in mentions
    ]
    return {"a.txt": f"{NAME}|t|{quote(text, [(0, len(text))])}\n{''.join(rows)}"}


def bioc_json(text, mentions):
    annotations = [
        {
            "infons": {"identifier": concept, "type": "Disease"},
            "text": quote(text, spans),
            "locations": [{"offset": start, "length": end - start} for start, end in spans],
        }
        for concept, spans in mentions
    ]
    passage = {"offset": 0, "text": text, "annotations": annotations}
    return {"a.json": json.dumps({"documents": [{"id": NAME, "passages": [passage]}]}, indent=1)}


def bioc_xml(text, mentions):
    annotations = [
        f"<annotation><infon key='MESH'>{concept}</infon><text>{escape(quote(text, spans))}</text>"
        + "".join(f"<location offset='{a}' length='{b - a}'/>" for a, b in spans)
        + "</annotation>\n"
        for concept, spans in mentions
    ]
    sentence = (
        f"<sentence><offset>0</offset><text>{escape(text)}</text>{''.join(annotations)}</sentence>"
    )
    return {
        "a.xml": "<?xml version='1.0' encoding='UTF-8'?><!DOCTYPE collection SYSTEM 'absent.dtd'>\n"
        f"<collection><document><id>{NAME}</id><passage>{sentence}</passage></document></collection>"
    }


CONTIGUOUS = [snomed, pubtator]
FORMATS = [
    jsonl,
    brat,
    knowtator,
    share_pipes,
    semeval_2014,
    semeval_2015,
    n2c2,
    bioc_json,
    bioc_xml,
]
FORMATS += CONTIGUOUS


def within_reach(layout, mentions):
    return [(concept, spans[:1] if layout in CONTIGUOUS else spans) for concept, spans in mentions]


@st.composite
def annotated_notes(draw):
    text = "x" + draw(st.text('ab é\u03b1|;,"<&\n', min_size=4, max_size=60)) + "x"
    visible = [index for index, char in enumerate(text) if not char.isspace()]
    edge_sets = draw(
        st.lists(st.sets(st.sampled_from(visible), min_size=2, max_size=6), min_size=1, max_size=4)
    )
    mentions = {}
    for number, edges in enumerate(map(sorted, edge_sets)):
        spans = [(start, end + 1) for start, end in zip(edges[::2], edges[1::2], strict=False)]
        mentions[spans[0]] = (f"C{number}", spans)
    return text, [mentions[first] for first in sorted(mentions)]


@pytest.mark.parametrize("layout", FORMATS)
@settings(max_examples=25)
@given(annotated_notes())
def test_random_notes_and_discontiguous_spans_survive_each_format(tmp_path_factory, layout, note):
    text, mentions = note[0], within_reach(layout, note[1])
    part = read_gold(write_files(tmp_path_factory.mktemp("gold"), layout(text, mentions)))
    assert [(n.id, n.text.replace("\n", " ")) for n in part.notes] == [
        (NAME, text.replace("\n", " "))
    ]
    assert [
        (c, list(m.spans)) for c, m in zip(part.concepts, part.mentions, strict=True)
    ] == mentions


@pytest.mark.parametrize("layout", FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows_read_like_clean_ones(tmp_path, layout, encoding):
    files = layout(TEXT, within_reach(layout, MENTIONS))
    saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()}
    clean = read_gold(write_files(tmp_path / "clean", files))
    assert clean.concepts == ("C1", None, "C2")
    assert read_gold(write_files(tmp_path / "Mes données", saved)) == clean


@pytest.mark.parametrize("layout", [brat, knowtator, share_pipes, n2c2, snomed])
def test_offsets_that_count_carriage_returns_are_recognised(tmp_path, layout):
    mentions = within_reach(layout, [("C1", [(10, 14), (25, 32)]), ("C2", [(59, 63)])])
    shifted = [
        (concept, [tuple(edge + TEXT.count("\n", 0, edge) for edge in span) for span in spans])
        for concept, spans in mentions
    ]
    windows = layout(TEXT.replace("\n", "\r\n"), shifted)
    clean = read_gold(write_files(tmp_path / "clean", layout(TEXT, mentions)))
    assert read_gold(write_files(tmp_path / "windows", windows)) == clean


@pytest.mark.parametrize("layout", [brat, knowtator, pubtator, bioc_json, bioc_xml])
def test_every_span_is_checked_against_its_quote(tmp_path, layout):
    files = layout(TEXT, MENTIONS[2:])
    moved = {name: text.replace("no gout", "not gout") for name, text in files.items()}
    with pytest.raises(UserError, match=f"{NAME}' has another text at these offsets than"):
        read_gold(write_files(tmp_path, moved))


def test_fragments_are_one_mention_also_across_a_line_break(tmp_path):
    part = read_gold(write_files(tmp_path, brat(TEXT, [("C1", [(10, 14), (15, 21), (25, 32)])])))
    assert mentions_of(part) == [(NAME, "left atrium dilated", "C1")]
    assert (part.notes[0].patient, part.notes[0].category) == ("1111", "ECHO_REPORT")


@pytest.mark.parametrize("second_offset", [9, 12], ids=["characters", "bytes"])
def test_bioc_passages_lie_at_their_offsets_in_characters_or_bytes(tmp_path, second_offset):
    gout = {
        "infons": {"MESH": "D1"},
        "text": "gout",
        "locations": [{"offset": second_offset + 3, "length": 4}],
    }
    passages = [
        {"offset": 0, "text": "Ménière\u03b1"},
        {"offset": second_offset, "text": "No gout.", "annotations": [gout]},
    ]
    part = read_gold(
        write_files(tmp_path, {"a.json": json.dumps({"id": "1", "passages": passages})})
    )
    assert (part.notes[0].text, part.mentions[0].spans) == ("Ménière\u03b1 No gout.", ((12, 16),))


@pytest.mark.parametrize("entity", ['"expanded"', 'SYSTEM "secret.txt"'])
def test_xml_entities_are_refused_not_expanded(tmp_path, entity):
    [xml] = bioc_xml("ENTITY", []).values()
    xml = xml.replace("ENTITY", "&e;").replace("SYSTEM 'absent.dtd'", f"[<!ENTITY e {entity}>]")
    with pytest.raises(UserError, match="declares XML entities"):
        read_gold(write_files(tmp_path, {"a.xml": xml}))


@pytest.mark.parametrize(
    ("layout", "old", "new", "cause"),
    [
        (brat, "T2\tDisorder ", "T2 Disorder ", "line 9: not a brat line"),
        (share_pipes, "||59||63", "||59", "line 3: not a line of ShARe"),
        (share_pipes, "||59||63", "||59||630", "line 3: The mention .* lies outside"),
        (semeval_2015, f"{NAME}.txt|59", "other.txt|59", "line 3: the note 'other' is not among"),
        (share_pipes, "||25||32", "||25", "line 1: not a line of ShARe"),
        (snomed, "59.0", "5.9", "line 4: an offset"),
        (snomed, "C2", "9.00E+17", "line 4: a spreadsheet has rounded"),
        (knowtator, "</annotations>", "", "not valid XML"),
        (bioc_xml, "<offset>0<", "<offset>99999999999<", "limit of 5,000,000"),
        (bioc_json, '"passages": [', '"passages": [1,', "not laid out as BioC"),
    ],
)
def test_a_mistake_names_its_place(tmp_path, layout, old, new, cause):
    files = layout(TEXT, within_reach(layout, MENTIONS))
    with pytest.raises(UserError, match=cause):
        read_gold(write_files(tmp_path, {n: text.replace(old, new) for n, text in files.items()}))
