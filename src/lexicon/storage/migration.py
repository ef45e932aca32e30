"""Migrates an index of format 1, which had no judge, when it is first opened.

It keeps its terms, counts, examples, links and vectors, and gains a table for judging new terms.
It holds no notes, so only a new build gives it calibrated scores, evidence and counts by sense.
"""

import atexit
import shutil
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
from scipy.sparse import csr_array

from medsyn.lexicon.records import Term
from medsyn.lexicon.scoring.features.graph import edges_of
from medsyn.lexicon.scoring.judge import Judge
from medsyn.lexicon.storage import folder
from medsyn.lexicon.storage.schema import INDEXES, TABLES, writing
from medsyn.lexicon.storage.store import PREDATES_JUDGE, Store
from medsyn.lexicon.storage.table_file import ScorerState, save_table
from medsyn.lexicon.table.encoder import TermEncoder, TermInput
from medsyn.lexicon.table.fitted import Fitted
from medsyn.lexicon.table.lemmas import Lemma, Lemmas, with_linking_lemmas
from medsyn.lexicon.table.quantised import QuantisedVectors
from medsyn.lexicon.table.spaces import Spaces
from medsyn.lexicon.table.table import Table
from medsyn.lexicon.table.term_types import TYPES, term_types
from medsyn.models.match_flags import NOT_SYNONYM
from medsyn.support.errors import UserError
from medsyn.support.storage import files_in, link_or_copy

_SURE_SYNONYM = 0.85  # a score of format 1, from which a link is taken for a likely pair
_COPY = """
    INSERT INTO terms SELECT * FROM old.terms;
    INSERT INTO senses
        SELECT id, key, long_form, examples, text, notes, patients,
            type_of(coalesce(long_form, text)), '[]',
            row_of(text), coalesce(row_of(long_form), -1), NULL
        FROM old.senses JOIN old.terms USING (key);
    INSERT INTO links SELECT *, NULL, NULL FROM old.links;
"""


def migrated_build(index: Path) -> Path:
    """Migrate an index of format 1 in place, and return its new build.

    If its folder cannot be written, or is being written, a private copy is migrated, and deleted
    when this process ends.
    """
    with suppress(OSError, folder.BusyError):
        return _migrate(index)
    try:
        build = _migrated_copy(index, folder.current_build(index))
    except (OSError, UserError) as error:
        if folder.format_of(index) == folder.INDEX_FORMAT:
            return folder.current_build(index)
        if isinstance(error, PermissionError):
            raise UserError(
                f"{index} must be migrated, and you may not read all of it. Ask its owner to open "
                "it once, with any command of this release."
            ) from None
        raise
    # Another process may have finished meanwhile, and deleted files that were yet to be copied.
    return build if folder.format_of(index) < folder.INDEX_FORMAT else folder.current_build(index)


@cache
def _migrated_copy(index: Path, build: Path) -> Path:
    """Copy an index's current build to a temporary folder, migrate it, and return the result."""
    copy = Path(mkdtemp(prefix="medsyn-"))
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    shutil.copyfile(index / folder.MANIFEST, copy / folder.MANIFEST)
    for file in files_in(build):  # without their permissions
        (target := copy / file.relative_to(index)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    return _migrate(copy)


def _migrate(index: Path) -> Path:
    """Write a build of the present format beside the old one, switch to it, and return it."""
    with folder.locked(index):
        if folder.format_of(index) == folder.INDEX_FORMAT:  # another process was faster
            return folder.current_build(index)
        old = folder.current_build(index)
        if not (old / folder.MODEL).is_dir():
            raise folder.damaged(old / folder.MODEL)
        for file in files_in(old):
            file.open("rb").close()  # a model that may not be read must not pass for damaged
        with folder.new_build(index, vocabularies=[], without_patient=None) as new:
            shutil.copytree(old / folder.MODEL, new / folder.MODEL, copy_function=link_or_copy)
            if (old / folder.VECTORS).exists():
                shutil.copyfile(old / folder.VECTORS, new / folder.VECTORS)
            _write_table_and_store(old, new)
        return folder.current_build(index)


def _write_table_and_store(old: Path, new: Path) -> None:
    """Embed and type the old store's terms, and write the judge's table and the new store."""
    with closing(Store(old / folder.TERMS)) as store:
        lemmas = _lemmas_of(store.terms(), store.long_forms())
    judge, encoder = Judge.load(), TermEncoder.open(old / folder.MODEL, lemmas.reference)
    table = _table_of(lemmas, judge, encoder)
    rows = np.arange(len(table.lemmas))
    types = term_types(table, rows, judge.projection.meaning_by(encoder), Fitted())

    def row_of(text: str | None) -> int | None:
        """Return the row of a term's lemma in the new table, or None for no term."""
        return None if text is None else lemmas.by_key[Lemma.unseen(text).key]

    with writing(new / folder.TERMS) as database:
        database.create_function("row_of", 1, row_of)
        database.create_function("type_of", 1, lambda text: TYPES[types[row_of(text)]])
        database.execute("ATTACH ? AS old", [str(old / folder.TERMS)])
        database.executescript(TABLES + INDEXES + _COPY)
        database.execute("INSERT INTO build VALUES (?)", [PREDATES_JUDGE])
    edges = _sure_edges(new / folder.TERMS, len(lemmas))
    save_table(ScorerState(judge, table, edges, {}), new / folder.JUDGE)


def _sure_edges(path: Path, size: int) -> csr_array:
    """Return a store's surest synonyms as edges between lemmas, to give new terms paths."""
    with closing(Store(path)) as store:
        row_of = {each.id: each.lemma for each in store.sense_rows()}
        links = store.links_above(_SURE_SYNONYM, NOT_SYNONYM)
    scores = {(row_of[one], row_of[other]): score for one, other, score in links}
    scores = {(one, other): score for (one, other), score in scores.items() if one != other}
    pairs = np.array(list(scores), dtype=np.int64).reshape(-1, 2)
    return edges_of(pairs, np.array(list(scores.values()), dtype=np.float32), size)


def _lemmas_of(terms: list[Term], long_forms: list[str]) -> Lemmas:
    """Return a lemma for each of a store's terms and long forms, the commonest first."""
    found: dict[str, Lemma] = {}
    for term in sorted(terms, key=lambda term: -term.notes):
        lemma = Lemma.unseen(term.text)
        counted = lemma._replace(notes=term.notes, occurrences=term.notes, unithood=term.unithood)
        found.setdefault(lemma.key, counted)
    for lemma in map(Lemma.unseen, long_forms):
        found.setdefault(lemma.key, lemma)
    return with_linking_lemmas(
        Lemmas([*found.values()]), range(len(found)), Table.empty().knowledge
    )


def _table_of(lemmas: Lemmas, judge: Judge, encoder: TermEncoder) -> Table:
    """Return a table of the lemmas with the encoder's vectors, and with no contexts or counts."""
    meaning, usage = judge.projection.embed(encoder, [TermInput(each.text) for each in lemmas.rows])
    zeros = QuantisedVectors.of(np.zeros((len(lemmas), usage.shape[1]), np.float32))
    spaces = Spaces(meaning, usage, zeros, zeros, zeros, QuantisedVectors.of(0 * meaning[:]))
    is_fitted, axes = judge.projection.fits(encoder), spaces.axes(lemmas.frequent)
    return Table.empty().extended(
        lemmas, np.arange(len(lemmas)), spaces, has_own_encoder=is_fitted, axes=axes
    )
