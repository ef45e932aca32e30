import json
import re
import subprocess
import sys
from functools import partial

import pytest

import medsyn as api
from helpers import AWKWARD_TERMS, medsyn, read_jsonl, refusal
from medsyn import open_index
from medsyn.lexicon.knowledge.records import Knowledge
from medsyn.support.pages import save_pages

SLOW_LIBRARIES = {"torch", "sklearn", "faiss", "wordfreq", "pydantic", "filelock", "joblib", "ftfy"}


@pytest.fixture
def ask(built, capsys):
    def run(*arguments, command="synonyms"):
        capsys.readouterr()
        medsyn(command, built, *arguments)
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in arguments else printed

    return run


def relations(entries):
    return {entry["term"]: entry["relation"] for entry in entries}


def likely(entries):
    return {e["term"] for e in entries if e["relation"] == "synonym" and e["score"] >= 0.5}


def test_the_best_synonyms_come_first_and_are_distinct(ask):
    entries = ask("Shortness of  Breath", "--json")
    assert {entry["term"] for entry in entries[:3]} == {"SOB", "dyspnea", "breathlessness"}
    assert len({entry["term"].casefold() for entry in entries} - {"shortness of breath"}) == 10
    assert all(0 < entry["score"] <= 1 and entry["reasons"] for entry in entries)


def test_an_answer_has_its_evidence_codes_and_type(ask):
    [entry] = [each for each in ask("shortness of breath", "--json") if each["term"] == "dyspnea"]
    assert "HPO: both name HP:0002094" in entry["evidence"]
    assert "HP:0002094" in entry["codes"]
    assert ("vocabulary" in entry["reasons"], entry["type"]) == (True, "finding")


def test_a_term_with_no_synonym_gets_none(ask):
    assert ask("ocrelizumab").startswith("Found no synonym of ocrelizumab.")
    assert not likely(ask("ocrelizumab", "--json"))


def test_scores_from_another_encoder_are_marked(ask):
    assert "not calibrated: the judge was fitted with another encoder" in ask("dyspnea")
    assert {entry["calibrated"] for entry in ask("dyspnea", "--json")} == {False}


def test_the_counts_are_those_of_a_plain_search(ask, lexicon_notes):
    def search(term):
        pattern = re.compile(r"\b" + r"\s+".join(term.split()) + r"\b", re.IGNORECASE)
        return {
            (n["id"], n["patient"]) for n in read_jsonl(lexicon_notes) if pattern.search(n["text"])
        }

    [entry] = [entry for entry in ask("heart failure", "--json") if entry["term"] == "HF"]
    assert entry["notes"] == len(search("HF"))
    assert entry["patients"] == len({patient for _, patient in search("HF")})
    assert 0 < entry["more_notes"] == len(search("HF") - search("heart failure")) < entry["notes"]
    assert "HF" in entry["example"]


def test_a_row_has_the_forms_of_its_wording_and_counts_them_all(ask, lexicon_notes):
    def search(pattern):
        notes = read_jsonl(lexicon_notes)
        return {(n["id"], n["patient"]) for n in notes if re.search(pattern, n["text"], re.I)}

    first, *others = ask("pyrexia", "--json", "--top", 30)
    assert (first["term"], first["forms"]) == ("fever", ["fevers", "febrile"])
    assert {"fevers", "febrile"}.isdisjoint(relations(others))
    found = search(r"\b(fevers?|febrile)\b")
    assert first["patients"] == len({patient for _, patient in found})
    copied = 1  # a note with "pyrexia" has its only "fever" in a sentence that was copied
    assert first["notes"] == len(found) - copied
    assert first["more_notes"] == len(found - search(r"\bpyrexia\b"))
    assert "fever (fevers, febrile)" in " ".join(ask("pyrexia").split())


def test_the_querys_own_wording_has_a_row_for_each_inflection(ask):
    rows = {entry["term"]: entry["forms"] for entry in ask("fever", "--json", "--top", 3)}
    assert rows == {"fevers": [], "pyrexia": [], "febrile": []}
    rows = [{entry["term"], *entry["forms"]} for entry in ask("febrile", "--json")]
    assert {"fever", "fevers"} in rows


@pytest.mark.parametrize("query", ["dyspnea", "fever", "heart failure", "rib fx", "ocrelizumab"])
def test_the_first_row_is_the_surest_however_many_are_asked_for(query, built):
    index = api.open_index(built)
    best = max(each.score for each in index.synonyms(query, 100))
    assert [index.synonyms(query, top)[0].score for top in (1, 2, 5)] == [best] * 3


def test_narrower_and_contrasting_terms_are_kept_apart(ask):
    found = relations(ask("left atrium dilated", "--json"))
    assert (found["dilated left atrium"], found["right atrium dilated"]) == ("synonym", "contrast")
    longer = "ceftriaxone for the pneumonia"
    assert relations(ask("pneumonia", "--json", "--top", 30))[longer] == "narrower"
    assert relations(ask(longer, "--json", "--top", 30))["pneumonia"] == "broader"
    synonyms, _, contrasts = ask("left atrium dilated").partition("In contrast to")
    assert "\n right atrium dilated" in contrasts
    assert "\n right atrium dilated" not in synonyms


def test_an_abbreviations_senses_are_kept_apart(ask):
    senses = {entry["term"]: entry["sense"] for entry in ask("MS", "--json", "--top", 30)}
    assert senses["stenosis"] == senses["mitral stenosis"] == "mitral stenosis"
    assert senses["sclerosis"] == senses["multiple sclerosis"] == "multiple sclerosis"


def test_an_abbreviation_is_counted_and_shown_by_sense(ask, built):
    valve, nerves = (
        next(entry for entry in ask(long, "--json") if entry["term"] == "MS")
        for long in ("mitral stenosis", "multiple sclerosis")
    )
    assert min(valve["notes"], nerves["notes"]) > 5
    assert valve["notes"] + nerves["notes"] <= api.open_index(built).store.find("MS").notes + 2
    assert valve["example"] != nerves["example"]


@pytest.mark.parametrize(
    ("context", "sense"),
    [
        ("Echo of the valve shows MS with a diastolic rumble.", "mitral stenosis"),
        ("On ocrelizumab for ms, with plaques on MRI.", "multiple sclerosis"),
    ],
)
def test_a_context_picks_the_sense(ask, context, sense):
    entries = ask("MS", "--context", context, "--json")
    assert entries[0]["term"] == sense
    assert {entry["sense"] for entry in entries} == {sense}


@pytest.mark.parametrize(
    ("unseen", "meant"), [("hart failur", "heart failure"), ("KS", "kidney stone")]
)
def test_a_term_that_no_note_has_is_answered(built, unseen, meant):
    index = api.open_index(str(built))
    assert index.store.find(unseen) is None
    assert index.synonyms(unseen, top=1)[0].term.removesuffix("s") == meant


def test_a_negated_example_is_marked(ask):
    [entry] = ask("orthopnoea", "--top", "1", "--json")
    assert (entry["example"], entry["negated"]) == ("Denies orthopnea.", True)


@pytest.mark.parametrize("term", AWKWARD_TERMS)
def test_an_awkward_term_stays_text(built, ask, term):
    found = api.open_index(built).store.find(term)
    assert (found.text, found.notes) == (term, 6)
    assert f" {term}" in ask(term)
    assert {entry["query"] for entry in ask(term, "--json")} == {term}


def test_a_file_of_terms_gives_each_its_answers(ask, tmp_path):
    (tmp_path / "terms.txt").write_text("dyspnea\nHF\n")
    entries = ask("--terms", tmp_path / "terms.txt", "--top", "2", "--json")
    assert [entry["query"] for entry in entries] == ["dyspnea"] * 2 + ["HF"] * 2


def test_groups_are_found_without_seeds(ask):
    groups = [{g["term"], *g["synonyms"]} for g in ask("--json", command="groups")]
    assert any({"vomiting", "emesis"} <= group for group in groups)
    assert not any({"mitral stenosis", "multiple sclerosis"} <= group for group in groups)


def test_groups_can_be_limited_to_a_type(ask):
    assert {g["type"] for g in ask("--json", "--type", "Finding", command="groups")} == {"finding"}
    assert "other" not in {g["type"] for g in ask("--json", "--top", 999, command="groups")}


def test_a_query_with_a_context_needs_no_torch(built):
    ask = "'MS', context='MS on the echo.'"
    code = (
        f"import medsyn, sys; medsyn.open_index(sys.argv[1]).synonyms({ask}); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-P", "-c", code, built], text=True).split()
    assert "sqlite3" in modules
    assert not {"torch", "sklearn", "faiss"} & set(modules)


def modules_after(index, *terms):
    code = (
        "import sys; from medsyn.cli import main; "
        "[main(['synonyms', sys.argv[1], term]) for term in sys.argv[2:]]; print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-P", "-c", code, index, *terms], text=True)
    return set(printed.splitlines()[-1].split())


def test_a_term_of_the_index_waits_for_no_slow_library(built):
    modules = modules_after(built, "vomiting", "dyspnea", "dyspneas", "SOB")
    assert "medsyn.lexicon.concept_judge.judge" in modules
    assert not {"scipy", "tokenizers", "importlib.metadata", *SLOW_LIBRARIES} & modules


def test_a_term_that_it_lacks_waits_for_few(built):
    modules = modules_after(built, "hart failur", "vomitting")
    assert "medsyn.lexicon.new_terms" in modules
    assert not {"scipy.special", "tqdm", *SLOW_LIBRARIES} & modules


def test_the_command_itself_prints_all_and_leaves_most_of_numpy_alone(built, capsys):
    code = (
        "import atexit, sys; from medsyn.cli import main; main(); "
        "atexit.register(print, bool({'unittest', 'numpy.ma.core'} & {*sys.modules}), flush=True)"
    )
    command = [sys.executable, "-E", "-P", "-c", code, "synonyms", built, "hart failur"]
    medsyn(*command[-3:])
    assert subprocess.check_output(command, text=True) == capsys.readouterr().out + "False\n"
    assert subprocess.run([*command[:-1], " "], capture_output=True).returncode == 1


def answers(index):
    terms = ["vomiting", "SOB", "MS", "left atrium dilated", "hart failur", "AHF"]
    return list(map(partial(open_index(index).synonyms, top=30), terms))


@pytest.mark.parametrize("state", ["missing", "outdated", "unreadable"])
def test_lookups_are_made_again_once_and_shared_as_the_index_is(built, index, state):
    [path] = index.glob("builds/*/judge/lookups.sqlite")
    path.with_name("lemmas.npz").chmod(0o640)
    path.unlink()
    if state == "outdated":
        save_pages(path, {"made by": ["an earlier release"]})
    if state == "unreadable":
        path.write_text("cut short")
    if path.exists():
        path.chmod(0o640)
    assert answers(index) == answers(built)
    made = path.stat()
    assert answers(index) == answers(built)
    assert (path.stat().st_ino, made.st_mode & 0o777) == (made.st_ino, 0o640)
    assert made.st_size == next(built.glob("builds/*/judge/lookups.sqlite")).stat().st_size


def test_an_index_that_cannot_be_written_answers_the_same_without_lookups(built, index):
    [path] = index.glob("builds/*/judge/lookups.sqlite")
    path.unlink()
    path.with_name(".lookups.sqlite.turn").mkdir()  # so that even root cannot take the lock
    assert answers(index) == answers(built)
    assert not path.exists()


def test_stored_knowledge_is_what_the_build_had(built):
    stored = (opened := open_index(built)).knowledge
    whole = Knowledge.load(opened.build / "judge/knowledge.json.gz")
    for name in ("named", "long_forms", "short_forms", "swaps", "exchanged", "codes"):
        assert getattr(stored, name) == getattr(whole, name) != {}
    assert set(stored.public_names) == whole.public_names
    assert (list(stored.concepts), set(stored.words)) == (whole.concepts, whole.words)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [([], "either a TERM or"), ([" "], "is empty"), (["x" * 201], "200 characters")],
)
def test_a_bad_query_is_refused(built, arguments, problem):
    assert problem in refusal("synonyms", built, *arguments)


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("index.json", "{", "index.json is missing or damaged"),
        ("index.json", '{"format": 99}', "newer medsyn"),
        ("builds/*/terms.sqlite", "not a database " * 99, "terms.sqlite is missing or damaged"),
    ],
)
def test_a_damaged_index_is_named(index, name, content, problem):
    next(index.glob(name)).write_text(content)
    assert problem in refusal("synonyms", index, "SOB")


@pytest.mark.parametrize("term", ["hart failur", "vomiting"])
@pytest.mark.parametrize("name", ["lemmas.npz", "meaning.npy", "edges.npz"])
def test_a_damaged_table_is_named_when_a_query_needs_it(index, name, term):
    next(index.glob(f"builds/*/judge/{name}")).write_text("cut short")
    assert "judge is missing or damaged" in refusal("synonyms", index, term)


def test_one_changed_bit_of_the_encoder_stops_a_query_that_needs_it(index):
    [weights] = index.glob("builds/*/model/weights.safetensors")
    content = weights.read_bytes()
    weights.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    assert "weights.safetensors" in refusal("synonyms", index, "wobbly ticker")
