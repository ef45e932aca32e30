"""Queries for a database: over the notes' text, and over the mentions that a cohort found.

sqlglot writes every literal and name, so that a term stays text in each dialect.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import groupby

from sqlglot import ParseError, TokenError, exp, parse_one

from medsyn.lexicon.exports.formats import DIALECTS, Format, FormatOptions
from medsyn.lexicon.exports.patterns import (
    OTHER_LETTERS,
    OTHER_SPACES,
    SPACE,
    escaped,
    has_case,
    in_any_case,
    keeps_case,
    longest_first,
    words_of,
)
from medsyn.lexicon.exports.provenance import provenance
from medsyn.lexicon.exports.selection import Concept
from medsyn.lexicon.index import Index
from medsyn.support.errors import UserError

_OMOP = {"id": "note_id", "patient": "person_id", "text": "note_text"}
_TERMS_AT_ONCE = 100  # in one expression, which PostgreSQL would otherwise call too complex
_EDGES = {
    "postgres": f"[^[:alnum:]{OTHER_LETTERS}]",
    "duckdb": r"[^\pL\pN]",
    "bigquery": r"[^\pL\pN]",
}
# SQL Server has only LIKE, so each run of white space is first made one space.
_PLAIN_SPACES = reduce(
    lambda text, space: f"REPLACE({text}, NCHAR({ord(space)}), ' ')",
    f"\t\n\r{OTHER_SPACES}",
    "CAST(:text AS NVARCHAR(MAX))",
)
_ONE_LINE = f"""
    ' ' + REPLACE(REPLACE(REPLACE({_PLAIN_SPACES},
    ' ', CHAR(1) + CHAR(2)), CHAR(2) + CHAR(1), ''), CHAR(1) + CHAR(2), ' ') + ' '
"""
_AFFIRMED = """
    SELECT c.concept, n.person_id, COUNT(*) AS mentions, COUNT(DISTINCT n.note_id) AS notes,
        MIN(n.note_date) AS first_date, MAX(n.note_date) AS last_date
    FROM note_nlp AS m
    JOIN note AS n ON n.note_id = m.note_id
    JOIN (SELECT 1) AS c ON m.term_modifiers LIKE c.pattern
    WHERE m.term_exists = 'Y' AND m.nlp_system LIKE 'medsyn %'
    GROUP BY c.concept, n.person_id
"""


class Sql(Format):
    """A row for each concept and each note that has one of its terms, affirmed or not."""

    takes_a_name_alone = True

    def __init__(self, index: Index, options: FormatOptions) -> None:
        super().__init__(index, options)
        self._dialect = DIALECTS[options.dialect]
        if unknown := options.columns.keys() - _OMOP.keys():
            raise UserError(f"The query has no role {min(unknown)}. Use {', '.join(_OMOP)}.")
        self._columns = {
            role: _column(name) for role, name in (_OMOP | {**options.columns}).items()
        }
        try:
            self._table = exp.to_table(options.table, dialect=self._dialect)
        except (ParseError, TokenError):
            raise UserError(f"{options.table!r} is no table's name. Correct --table.") from None

    def is_own(self, head: str, is_known: Callable[[str], bool]) -> bool:
        return head.startswith("-- medsyn index ")

    def lines(self, concepts: list[Concept]) -> Iterator[str]:
        yield f"-- {provenance(self.index, concepts)}"
        yield "-- Every note that mentions a concept, also to deny it. `medsyn cohort` tells which."
        yield "\nUNION ALL\n".join(map(self._select, concepts)) + ";"

    def _select(self, concept: Concept) -> str:
        name = exp.alias_(_text(concept.label, self._dialect), "concept")
        query = exp.select(name, self._columns["id"], self._columns["patient"]).from_(self._table)
        terms = longest_first(entry.text for entry in concept.entries)
        if self._dialect == "tsql":
            line = exp.replace_placeholders(
                parse_one(_ONE_LINE, "tsql"), text=self._columns["text"]
            )
            derived = exp.select(exp.alias_(_binary(line), "line")).subquery("t")
            query.append("joins", exp.Join(this=exp.Lateral(this=derived, cross_apply=True)))
            tests = [_like(term) for term in terms]
        else:
            tests = list(self._matches(terms))
        return query.where(exp.or_(*tests, copy=False)).sql(self._dialect, pretty=True)

    def _matches(self, terms: list[str]) -> Iterator[exp.Condition]:
        """Terms of one shape share an expression. PostgreSQL cannot switch case inside one."""
        edge = _EDGES[self._dialect]
        for (is_cased, left, right), alike in groupby(sorted(terms, key=_shape), key=_shape):
            patterns = [SPACE.join(_pattern(w, is_cased) for w in words_of(t)) for t in alike]
            for start in range(0, len(patterns), _TERMS_AT_ONCE):
                either = "|".join(patterns[start : start + _TERMS_AT_ONCE])
                whole = f"(^|{edge})" * left + f"({either})" + f"($|{edge})" * right
                pattern = exp.Literal.string(whole if is_cased else f"(?i){whole}")
                yield exp.RegexpLike(this=self._columns["text"].copy(), expression=pattern)


def affirmed_query(
    concepts: Sequence[Concept], index: Index | None, dialect: str, min_mentions: int
) -> str:
    """The patients with enough affirmed mentions in NOTE_NLP, for each concept."""
    dialect = DIALECTS[dialect]
    rows = (
        exp.select(
            exp.alias_(_text(each.label, dialect), "concept"),
            exp.alias_(exp.Literal.string(f"concept={each.id};%"), "pattern"),
        ).sql(dialect)
        for each in concepts
    )
    query = parse_one(f"{_AFFIRMED} HAVING COUNT(*) >= {min_mentions}").sql(dialect, pretty=True)
    query = re.sub(r"SELECT\s+1\b", lambda _: "\n  UNION ALL ".join(rows), query)
    return (
        f"-- {provenance(index, concepts) if index else 'medsyn, from a list of terms'}\n{query};\n"
    )


def _column(name: str) -> exp.Column:
    """A name in quotes or brackets keeps its letter case."""
    quoted = re.fullmatch(r'"(.+)"|`(.+)`|\[(.+)\]', name)
    return exp.column(quoted[quoted.lastindex or 0], quoted=True) if quoted else exp.column(name)


def _shape(term: str) -> tuple[bool, bool, bool]:
    return any(map(keeps_case, words_of(term))), term[0].isalnum(), term[-1].isalnum()


def _pattern(word: str, is_cased: bool) -> str:
    if keeps_case(word):
        return escaped(word)
    if not is_cased:
        return in_any_case(word)
    return "".join(f"[{c}{c.upper()}]" if has_case(c) else escaped(c) for c in word)


def _like(term: str) -> exp.Condition:
    """Under a binary collation, so each letter lists its cases."""

    def one(char: str) -> str:
        if char in "%_['":
            return "['\u2019]" if char == "'" else f"[{char}]"
        return f"[{char}{char.upper()}]" if has_case(char) else char

    words = (word if keeps_case(word) else "".join(map(one, word)) for word in words_of(term))
    left, right = (f"[^0-9A-Za-z{OTHER_LETTERS}]" * term[at].isalnum() for at in (0, -1))
    pattern = _text(f"%{left}{' '.join(words)}{right}%", "tsql")
    return exp.Like(this=exp.column("line", "t"), expression=pattern)


def _binary(line: exp.Expr) -> exp.Expr:
    """Under other collations, REPLACE may ignore a control character."""
    for cast in list(line.find_all(exp.Cast)):
        cast.replace(exp.Collate(this=cast.copy(), expression=exp.var("Latin1_General_BIN2")))
    return line


def _text(text: str, dialect: str) -> exp.Expr:
    return exp.National(this=text) if dialect == "tsql" else exp.Literal.string(text)
