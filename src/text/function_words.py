"""General English and Spanish words that cannot begin or end a term."""

GRAMMAR = frozenset(
    """
    a about above across after again against all almost along already also although always am among
    an and another any are around as at be because been before being below between both but by can
    cannot could despite did do does done due during each eg either et etc even ever every few for
    from further had has have having he her here hers him his how however i ie if in into is it its
    itself just least less many may me might more most much must my neither never no nor not now of
    off often on once one only onto or other others otherwise our over per rather same several shall
    she should since so some still such than that the their them then there thereby therefore these
    they this those though three through throughout thus to too toward towards two under unless
    until upon us versus very via vs was we well were what when where whereas whether which while
    who whom whose why will with within without would yet you your four five six seven eight nine
    ten s/p h/o c/o r/o w/o w/ e.g i.e and/or

    al algo alguna algunas alguno algunos ante antes así aunque cada como con contra cual cuales
    cuando de del desde después donde dos durante e el él ella ellos en entre era es esa ese eso
    esta está estaba están estas este esto estos fue fueron ha había hace hacia han hasta hay la las
    le lo los más mediante muy ni o otra otras otro otros para pero por que se según ser sido siendo
    sin sobre son su sus también tanto tiene toda todas todo todos tras tres un una unas unos y ya
    """.split()  # noqa: SIM905
)

_VERBS = """
    administer admit affect analyse analyze appear assess associate become believe cause compare
    complain conclude confirm consider consist contain continue demonstrate deny describe detect
    determine develop diagnose evaluate examine exhibit experience explain find follow get identify
    include indicate induce investigate involve know make need note observe obtain occur perform
    present prevent produce provide receive recommend relate remain report require resolve result
    reveal see seem show suffer suggest take treat undergo use
    advise ask begin call discuss favor favour improve persist return start suspect tell worsen
""".split()  # noqa: SIM905
_IRREGULAR = """
    admitted became denied denies found gave given got identified known made occurred occurring
    consistent began begun seen shown taken told took undergoes undergone underwent
    acude aprecia muestra mostró observa observó presenta presentaba presentó realiza realizó
    refiere
""".split()  # noqa: SIM905
_ALSO_NOUNS = ("affect", "return", "use")  # "flat affect", "drug use"

BREAKS = GRAMMAR.union(
    _IRREGULAR,
    _VERBS,
    (f"{verb}s" for verb in _VERBS),
    (verb.removesuffix("e") + ending for verb in _VERBS for ending in ("ed", "ing")),
).difference(_ALSO_NOUNS)
"""With the verbs by which a text reports on its terms."""

LINKS = frozenset(["of", "de", "del"])
"""Usual inside a term, as in "shortness of breath"."""

WEAK_LINKS = frozenset(["at", "in", "on", "to", "with", "con", "en", "por"])
"""Inside some terms, such as "dyspnea on exertion", but mostly between two."""

FRAMES = frozenset(
    """
    absence case cases causes complaint complaints diagnosis episode episodes evidence form forms
    history incidence kind management number patient patients people presence prevalence risk risks
    sign signs symptom symptoms treatment type types
    antecedentes ausencia caso cuadro diagnóstico episodio episodios presencia signos tratamiento
    """.split()  # noqa: SIM905
)
"""Before a link, these only introduce a term: "signs of", "patients with"."""

ARTICLES = frozenset(["the", "el", "la", "las", "los"])

NUMBERED = frozenset(["class", "grade", "stage", "type", "clase", "estadio", "grado", "tipo"])
"""After these, a number is part of the term."""
