import pytest

from helpers import compose_config, gold_note, gold_part, mentions_of, read_gold, write_jsonl
from medsyn.data.files import DataFiles
from medsyn.data.gold.splits import read_split
from medsyn.support.errors import UserError

NOTES = [gold_note("9", "«SOB» today", "C1"), gold_note("10", "No «dyspnea»", "C1")]


def read(path, **keys):
    [part] = read_split(DataFiles(tune=path, **keys), "tune")
    return part


def test_a_query_needs_a_differently_spelled_mention_of_its_concept():
    part = gold_part(
        ("SOB", "A"), ("dyspnea", "A"), ("Gout", "B"), ("gout ", "B"), ("x", None), ("y", None)
    )
    assert part.queries == [0, 1]


def test_order_is_by_note_id_as_text_whatever_the_rows_and_repeats(tmp_path):
    part = read(write_jsonl(tmp_path / "a.jsonl", NOTES))
    assert [mention.text for mention in part.mentions] == ["dyspnea", "SOB"]
    assert read(write_jsonl(tmp_path / "b.jsonl", NOTES[::-1] * 2)) == part


def test_a_span_with_two_concepts_is_one_composite_mention(tmp_path):
    twins = [{**note, "mentions": [{**note["mentions"][0], "concept": "C0"}]} for note in NOTES]
    assert read(write_jsonl(tmp_path / "a.jsonl", NOTES + twins)).concepts == ("C0|C1", "C0|C1")


def test_two_different_notes_cannot_share_an_id(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [*NOTES, gold_note("9", "«Gout»", "C2")])
    with pytest.raises(UserError, match="line 3: a different note already has the id '9'"):
        read(path)


def test_types_match_in_any_case_and_an_unknown_one_lists_the_choices(tmp_path):
    drug = {"id": "d", "text": "aspirin", "mentions": [{"spans": [[0, 7]], "type": "Drug"}]}
    path = write_jsonl(tmp_path / "a.jsonl", [*NOTES, drug])
    assert len(read(path).mentions) == 3
    assert len(read(path, types="disorder").mentions) == 2
    with pytest.raises(UserError, match=r"choose from: Disorder \(2\), Drug \(1\)"):
        read(path, types="Disease")


def test_a_split_may_name_parts_with_their_own_types():
    files = DataFiles(tune={"a": "a.jsonl", "b": {"paths": ["b", "c"], "types": "X"}}, types="Y")
    parts = {name: (len(part.paths), part.types) for name, part in files.tune.items()}
    assert parts == {"a": (1, ("Y",)), "b": (2, ("X",))}


def test_the_semantic_type_filter_keeps_its_types_and_mentions_without_a_concept(tmp_path):
    concepts = ["C1", "C2", "C3", "C4", "CUI-less", "C2+C1"]
    notes = [gold_note(str(n), "«a»", concept) for n, concept in enumerate(concepts)]
    mrsty = tmp_path / "MRSTY.RRF"
    mrsty.write_text("C1|T047|B2|Disease|AT1|256|\nC2|T121|A1|Drug|AT2||\nC3|T121|\nC3|T041|\n")
    types = list(compose_config("data=paper").data.semantic_types)
    part = read_gold(write_jsonl(tmp_path / "a.jsonl", notes), mrsty=mrsty, semantic_types=types)
    assert [concept for _, _, concept in mentions_of(part)] == ["C1", "C3", None, "C1|C2"]
    with pytest.raises(UserError, match="line 1: not a row of MRSTY"):
        read_gold(tmp_path / "a.jsonl", mrsty=tmp_path / "a.jsonl")
