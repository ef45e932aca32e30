"""Tells findings, drugs, procedures, tests and anatomy from each other, and from all the rest.

Seed words, word endings and vocabularies type some lemmas, and a phrase follows its head word.
A classifier learns from those and types the rest. What a vocabulary says of a single word is only
a hint, since its lists hold ordinary words such as "small" and "snare".
"""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple, get_args

import numpy as np
from scipy.special import softmax

from medsyn.lexicon.table.fitted import Fitted
from medsyn.lexicon.table.lemmas import Lemma, Rows
from medsyn.lexicon.table.spaces import in_blocks
from medsyn.lexicon.table.table import Table
from medsyn.support.arrays import Vectors
from medsyn.terminology.records import TermType
from medsyn.text.function_words import GRAMMAR
from medsyn.text.lemmas import is_filler, lemma_words

TYPES: tuple[TermType, ...] = get_args(TermType)
_OTHER = TYPES.index("other")
_SEED_TEXTS: dict[TermType, str] = {
    "finding": """pain ache fever cough nausea vomiting rash swelling bleeding weakness numbness
        fatigue dizziness tenderness murmur edema disease disorder syndrome failure infection injury
        fracture cancer tumor ulcer cyst hernia lesion deficiency obstruction hypertension diabetes
        asthma stroke seizure anxiety depression distress deformity effusion infarction sepsis
        diarrhea wheezing arrhythmia hemorrhage insufficiency dysfunction hypertrophy obesity""",
    "drug": """aspirin insulin heparin warfarin morphine prednisone lidocaine epinephrine albuterol
        furosemide metformin ibuprofen acetaminophen Tylenol Lasix Coumadin Zoloft Keflex Lipitor
        Nexium Norvasc Ativan Percocet Advair Synthroid antibiotic steroid diuretic vaccine vitamin
        inhibitor blocker anesthetic ointment inhaler""",
    "procedure": """surgery repair excision resection biopsy amputation transplant bypass fusion
        replacement reconstruction fixation ligation ablation catheterization intubation injection
        transfusion dialysis therapy chemotherapy anesthesia debridement vaccination""",
    "test": """test x-ray ultrasound scan MRI CT ECG EEG imaging culture urinalysis panel assay
        smear hemoglobin hematocrit platelet sodium potassium calcium glucose albumin creatinine
        bilirubin cholesterol troponin phosphatase ferritin CBC WBC TSH INR saturation pulse""",
    "anatomy": """artery vein nerve muscle tendon ligament bone joint gland duct valve lobe fascia
        skin heart lung liver kidney brain colon bladder uterus spine abdomen chest neck arm leg
        knee shoulder hand foot eye ear nose throat extremity vertebra ventricle mucosa tissue femur
        peritoneum cornea sinus septum stomach pelvis finger hip wrist ankle breast aorta
        aponeurosis""",
    "other": """patient history mother doctor hospital room home work day week year time morning
        plan risk consent fashion manner position condition status procedure diagnosis symptom
        problem finding result evidence examination care treatment medication dose tablet mg cm size
        area side aspect level left right upper normal mild severe acute small good clear stable
        anterior medial cardiac renal pulmonary abdominal nasal vascular take make see use feel deny
        continue show place using taken given catheter needle suture forceps scissors blade screw
        tube drain dressing gauze device wire stent cautery silk Vicryl incision water food alcohol
        blood fluid cigarette sleep appetite strength motion function neurology pathology splint
        cannula rotation degree solution down up""",
}
_SEEDS = {lemma_words(w)[-1]: kind for kind, text in _SEED_TEXTS.items() for w in text.split()}
SEED_WORDS = list(_SEEDS)
"""The words that a first build embeds, as examples of each type."""
_ENDINGS: dict[TermType, str] = {
    "finding": "itis|[^nm]osis|enosis|iasis|emia|algia|pathy|oma|uria|penia|plegia|pnea|megaly",
    "drug": "cillin|m[yi]cin|oxacin|azole|olol|pril|sartan|statin|[adz][ie]pine|caine|azepam",
    "procedure": "ectomy|[^a]tomy|stomy|plasty|pexy|rrhaphy|centesis|oscopy",
    "test": "ography|ogra(?:m|ph)|[oi]metry",
    "other": "[^e]ed|[^a]ly|ous|ble|ful|[it]cal|ior|scope|[eoa][tpmg]ic|[ul]lar|[ie]al",
}
_ENDING = re.compile("|".join(f"(?<=..)(?P<{k}>{endings})$" for k, endings in _ENDINGS.items()))
_MAX_EXAMPLES = 8000
_UNTYPED_WEIGHT = 0.04
"""Most untyped lemmas are not medical, so each starts as a weak example of `other`."""
_ROUNDS = ((0.12, 0.45), (0.3, 0.7))
"""For each fit, the probability that a type needs if a vocabulary hints at it, and if none does."""
_TO_ADD_IN_WEAK_SPACE = 0.8
_MIN_UNITHOOD = 0.3


class _Clues(NamedTuple):
    """What is known of some lemmas before any classifier. Each is (lemmas,), and -1 is no type."""

    rows: Rows
    heads: Rows
    sure: Rows
    hints: Rows
    is_fragment: Rows

    @classmethod
    def of(cls, table: Table, rows: Rows) -> "_Clues":
        """Gather what spelling, head words and vocabularies say about some lemmas' types."""
        found, lemmas = [], table.lemmas
        for row in rows.tolist():
            lemma, listed = lemmas.rows[row], _type_by_vocabulary(table, lemmas.bags[row])
            word, is_phrase = _head_word(lemma), len(lemma.words) > 1
            head = lemmas.by_key.get(word, row)
            sure = listed if is_phrase and listed else _type_by_spelling(word)
            hint = listed or _type_by_vocabulary(table, lemmas.bags[head])
            is_known = listed or (sure and not is_phrase)
            is_fragment = lemma.unithood < _MIN_UNITHOOD and not is_known
            found.append((row, head, _type_number(sure), _type_number(hint), is_fragment))
        return cls(*np.array(found, dtype=np.int64).reshape(-1, len(cls._fields)).T)


def term_types(
    table: Table, rows: Rows, embed: Callable[[Sequence[str]], Vectors], fitted: Fitted
) -> Rows:
    """Classify some lemmas as finding, drug, procedure and so on, as numbers in `TYPES`.

    `embed` gives vectors in the space of `table.spaces.meaning`.
    """
    weights = fitted.once("types", lambda: _fit(table, embed(SEED_WORDS)))
    clues = _Clues.of(table, rows)
    blocks = (_features(table, clues, some) for some in in_blocks(np.arange(len(rows))))
    scores = np.vstack([each @ weights[:-1] + weights[-1] for each in blocks])
    return np.where(clues.is_fragment, _OTHER, _choose_types(table, clues, scores, *_ROUNDS[-1])[0])


def _head_word(lemma: Lemma) -> str:
    """Return a phrase's last word, or the last before a preposition: "pain" in "pain in arm"."""
    return ("", *lemma.words[:1], *takewhile(lambda word: not is_filler(word), lemma.words[1:]))[-1]


def _type_by_spelling(word: str) -> str | None:
    """Return the type that a word has as a seed word or by its ending, or None."""
    if word in GRAMMAR or len(word) < 2:
        return "other"
    return _SEEDS.get(word) or (ending.lastgroup if (ending := _ENDING.search(word)) else None)


def _type_by_vocabulary(table: Table, bag: str) -> str | None:
    """Return the commonest medical type among the concepts that a bag of words names, or None."""
    types = [each.type for each in table.knowledge.concepts_named(bag) if each.type]
    return max((each for each in types if each != "other"), key=types.count, default=None)


def _type_number(name: str | None) -> int:
    """Return a type's position in `TYPES`, or -1 for no type."""
    return TYPES.index(name) if name else -1


def _features(table: Table, clues: _Clues, some: Rows) -> Vectors:
    """Return the classifier's inputs for some lemmas: their head word's vector and their own."""
    own = (each[clues.rows[some]] for each in table.spaces[:4])
    return np.hstack([table.spaces.meaning[clues.heads[some]], *own])


def _fit(table: Table, seeds: Vectors) -> Vectors:
    """Fit the weights of the type classifier, to the sure types and then to its own answers."""
    from sklearn.linear_model import LogisticRegression  # which an update need not wait for
    from threadpoolctl import threadpool_limits

    clues = _Clues.of(table, np.argsort(-table.lemmas.notes, kind="stable")[:_MAX_EXAMPLES])
    own = _features(table, clues, np.arange(len(clues.rows)))
    no_context = np.zeros((len(seeds), own.shape[1] - 2 * seeds.shape[1]), np.float32)
    # With the seeds, every type has examples however small the table is.
    examples = np.vstack([own, np.hstack([seeds, seeds, no_context])])
    found = np.where(clues.sure < 0, _OTHER, clues.sure)
    weights = np.where(clues.sure < 0, _UNTYPED_WEIGHT * (clues.hints < 0), 1)
    for limits in _ROUNDS:
        model = LogisticRegression(C=8, tol=1e-3)
        targets = np.r_[found, list(map(_type_number, _SEEDS.values()))]
        with threadpool_limits(1):  # NumPy's threads and SciPy's would spin against each other
            model.fit(examples, targets, np.r_[weights, np.ones(len(seeds))])
        found, weights = _choose_types(table, clues, model.decision_function(own), *limits)
    return np.vstack([model.coef_.T, model.intercept_]).astype(np.float32)


def _choose_types(
    table: Table, clues: _Clues, scores: Vectors, to_keep: float, to_add: float
) -> tuple[Rows, Vectors]:
    """Return each lemma's type from its clues and scores, and its weight as a training example."""
    probabilities, (_, _, sure, hints, _) = softmax(scores, axis=1), clues
    keeps = (hints >= 0) & (probabilities[np.arange(len(hints)), hints] > to_keep)
    adds = probabilities.max(axis=1) > max(
        to_add, 0 if table.has_own_encoder else _TO_ADD_IN_WEAK_SPACE
    )
    found = np.select([sure >= 0, keeps, adds], [sure, hints, probabilities.argmax(axis=1)], _OTHER)
    return found, np.select([(sure >= 0) | keeps, adds], [1, 0.3], 0)
