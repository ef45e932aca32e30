"""The phrases that qualify a mention, and those that end their reach. English, and some Spanish.

In a list, commas part the phrases, and `a|b` is either word.
"""

import re
from enum import IntFlag
from itertools import product
from typing import Any, NamedTuple


class Attribute(IntFlag):
    """What a note may say of a mention besides that the patient has it now, as bit flags."""

    NEGATED = 1
    UNCERTAIN = 2
    HYPOTHETICAL = 4
    HISTORICAL = 8
    OTHER_PERSON = 16


Attributes = frozenset[Attribute]
"""The rules work on sets. `a >= NEGATED` asks whether the set `a` has that attribute."""

NEGATED, UNCERTAIN, HYPOTHETICAL, HISTORICAL, OTHER_PERSON = (frozenset([a]) for a in Attribute)
NONE: Attributes = frozenset()
ANY = NEGATED | UNCERTAIN | HYPOTHETICAL | HISTORICAL | OTHER_PERSON
DOUBTED = NEGATED | UNCERTAIN

WORD = re.compile(r"[^\W_]+(?:'[a-z]{1,2}\b)?|[^ ]")


class Cue(NamedTuple):
    """What a cue phrase does to the mentions around it. Each field is a set of attributes."""

    ahead: Attributes = NONE
    """Given to what follows."""
    over_clause: Attributes = NONE
    """Of those, the ones that govern a whole clause: "I doubt that she has"."""
    over_item: Attributes = NONE
    """Of those, the ones that stop at a comma: "possible gout, hypertension"."""
    back: Attributes = NONE
    """Given to the phrase or the list before it."""
    beside: Attributes = NONE
    """Given to the words just before it: "DVT prophylaxis"."""
    ends: Attributes = NONE
    """Ended for the rest of the sentence: "no fever but a cough"."""
    pauses: Attributes = NONE
    """Ended until a list's next item: "no pain with meals, or nausea"."""
    verb_ends: Attributes = NONE
    """Ended by this subject or verb, unless their cue governs a whole clause."""


_RELATIVES = (
    "mother|father|mom|mum|dad|parent|parents|sister|sisters|brother|brothers|sibling|siblings"
    "|son|sons|daughter|daughters|aunt|aunts|uncle|uncles|cousin|cousins|niece|nephew|twin"
    "|grandmother|grandfather|grandparent|grandparents|grandma|grandpa|grandson|granddaughter"
    "|grandmothers|grandfathers|mgm|mgf|pgm|pgf|wife|husband|spouse|partner|boyfriend|girlfriend"
    "|friend|friends|roommate|coworker|relative|relatives|stepfather|stepmother|madre|padre"
)
KIN = frozenset(_RELATIVES.split("|"))
_THEIRS = "|".join(f"{word}'s" for word in sorted(KIN))
_WHOSE, _BE = "his|her|the|their|both|a|one|patient's", "is|are|was|were|been|be|remains"
_SEEN = (
    "seen|identified|present|noted|found|observed|appreciated|detected|demonstrated|visualized"
    "|visualised|visible|evident|apparent|palpable|palpated|heard|elicited|reported|felt|confirmed"
)
_TELLS = (
    "reports|reported|states|stated|says|said|notes|noted|noticed|notices|denies|denied|thinks"
    "|feels|felt|believes|describes|described|called|brought|brings|found|witnessed|observed|saw"
    "|tells|told|asks|wants|agrees|present|accompanies|helps|gave|gives|concerned|worried"
    "|report|state|say|deny|note|notice|endorse|endorses|describe|think|feel|provides"
)
_HAVE = "have|had|having|show|reveal|demonstrate|experience|experienced|notice|report|endorse|see"
_SPAN = "day|days|week|weeks|month|months|hour|hours"

_LISTS: list[tuple[Cue, str]] = [
    (
        Cue(ahead=NEGATED),
        f"""no, never, neither, nor, nil, without, w/o, cannot see, -ve for, neg for,
        not {_HAVE}, not been having, not complain|complained of, pertinent negatives,
        denies|denied the following, negative for the following,
        denies|denied any of the following,
        deny|denies|denied|denying, negative|unremarkable|clear for, free|clear|absence of, absent,
        free from, lack of, lacks, ruled out, excludes, fails|failed to show|reveal|demonstrate,
        don't|doesn't|didn't|isn't|wasn't|aren't|weren't|hasn't|haven't|hadn't, rather than,
        not consistent|associated|compatible|diagnosed with, not suggestive|indicative of,
        no|not evidence|suspicion|concern|indication|suggestion|findings of|for,
        no|without evidence|findings|signs to suggest, no|without problems|trouble|issues with, sin,
        niega, ni, ausencia de""",
    ),
    (Cue(ahead=NEGATED, over_item=NEGATED), "not"),
    (Cue(ahead=NEGATED), f"{_BE} negative|neg for, {_BE} ruled out for, ruled out for"),
    (Cue(ahead=NEGATED | HISTORICAL), "no|without prior|previous|past history|hx of"),
    (
        Cue(ahead=NEGATED, over_clause=NEGATED),
        "not|don't think|believe|feel|suspect, not appear|seem that, no evidence|sign that",
    ),
    (
        Cue(back=NEGATED),
        f"""{_BE} negative|absent|denied|excluded|neg, {_BE} ruled out, not {_SEEN}, all negative,
        came back negative,
        {_BE} not {_SEEN}, has|have not been {_SEEN}, has|have been excluded,
        has|have been ruled out, no longer {_SEEN}, {_BE} no longer {_SEEN}""",
    ),
    (
        Cue(beside=NEGATED),
        "free, -free, negative, -negative, neg, -ve, (-), absent, denied, ruled out",
    ),
    (
        Cue(ahead=UNCERTAIN, over_item=UNCERTAIN),
        """possible, possibly, poss, probable, probably, likely, unlikely, suspected, presumed,
        presumptive, presumably, questionable, query, equivocal, potentially, perhaps, maybe""",
    ),
    (
        Cue(ahead=UNCERTAIN),
        """suspicion|question|suggestion|possibility|suggestive of, consideration of|for,
        suspicion|suspicious|concern|concerning|worrisome|concerned for, concern of|about,
        rule|ruling out, rule-out, r/o, to exclude, work up for,
        evaluate|evaluation|eval|assess|check|look|looking|workup|test|investigate for,
        suggests|suggesting|suggest, favor|favour|favors, cannot|can't exclude,
        cannot|can't|not rule out, not exclude, can not exclude,
        cannot|can't completely|entirely|totally exclude|rule, consider, considering,
        may|might|could represent|reflect|indicate|suggest|be|have|relate, thought to be|have,
        posible, sospecha de""",
    ),
    (
        Cue(ahead=UNCERTAIN, over_clause=UNCERTAIN),
        """suspect, doubt, wonder, whether, to see|determine if, unclear|uncertain|unsure if,
        not sure|clear|certain|known if|whether|that, possible|likely|possibility|unlikely that,
        make sure, concern|concerned|suspicion that, indeterminate,
        differential, differentials, ddx, d/dx""",
    ),
    (Cue(ahead=UNCERTAIN, over_item=UNCERTAIN, beside=UNCERTAIN), "versus, vs, ?"),
    (
        Cue(back=UNCERTAIN),
        f"""cannot|can't be excluded, cannot|can't be ruled out, not excluded, not ruled out,
        cannot|not be completely|entirely|totally|definitely excluded|ruled, not be excluded|ruled,
        not entirely|completely excluded, {_BE} not excluded|ruled, has not been excluded|ruled,
        {_BE} possible|suspected|unlikely|considered|questionable|doubtful|favored,
        {_BE} a|another possibility|consideration, {_BE} also possible, {_BE} less likely,
        {_BE} in the differential, should|must be considered|excluded|ruled,
        to be excluded|ruled, {_BE} likely|probable ., {_BE} not likely, seems likely""",
    ),
    (Cue(beside=UNCERTAIN), "unlikely, suspected, workup, less likely"),
    (
        Cue(ahead=HYPOTHETICAL, over_clause=HYPOTHETICAL),
        """if, unless, in case, in the event, should he|she|they|there|any|symptoms|you,
        should the patient, risks, risk|chance|danger|chances|likelihood of|for, potential for,
        return|call|watch|monitor|observe|screen|screening|screened|monitored|monitoring for,
        call|return us|back|also|immediately|sooner for, watch|look out for, surveillance for,
        potential|possible complications|risks|complication, return precautions, seek care|help for,
        seek medical|immediate|urgent, return|go to ed|er for, return|go to the ed|er|emergency,
        call your, call the office|doctor|clinic, counseled|educated on|about signs|symptoms,
        but not limited to, but is|are not limited to,
        warned|warning|cautioned|precautions about|of|for|regarding,
        can|may|could cause|lead|result|develop, red flags, safety net|netted|netting""",
    ),
    (
        Cue(ahead=HYPOTHETICAL),
        """prevent|prevents|preventing|avoid|avoiding, prevention of, potential, needed|prn for,
        prophylaxis|prophylactic|prophylactically|protection|vaccine|vaccination for|against|of""",
    ),
    (
        Cue(beside=HYPOTHETICAL),
        """prophylaxis, ppx, prevention, precautions, precaution, risk, screen, screening, vaccine,
        vaccination, immunization, shot, stockings, protocol""",
    ),
    (Cue(beside=HYPOTHETICAL), "prophylaxis|vaccine|vaccination|screen|screening for"),
    (
        Cue(ahead=HISTORICAL, beside=HISTORICAL),
        "history, hx, previously, in the past, as a child, in childhood",
    ),
    (
        Cue(ahead=HISTORICAL),
        """history|hx of, h/o, pmh, pmhx, phx, psh, previous, prior, past, former, formerly, old,
        remote, status post, status-post, s/p, used to, antecedentes de""",
    ),
    (
        Cue(ahead=HISTORICAL, over_clause=HISTORICAL),
        "medical|surgical history|hx, history is|was significant|positive|notable|remarkable",
    ),
    (Cue(back=HISTORICAL), "year|years|yrs ago, in remission, has|have resolved, resolved"),
    (
        Cue(ahead=OTHER_PERSON | HISTORICAL, over_clause=OTHER_PERSON | HISTORICAL),
        """family|familial|fam|maternal|paternal history|hx, family|familial medical history, fhx,
        fh, f/h, antecedentes familiares""",
    ),
    (
        Cue(ahead=OTHER_PERSON, over_clause=OTHER_PERSON),
        f"""{_RELATIVES}, {_THEIRS}, family member|members, sick contact|contacts, people, persons,
        a person, those|patients with, his|her child|children, with {_WHOSE} {_RELATIVES} who""",
    ),
    (
        Cue(back=OTHER_PERSON, ahead=OTHER_PERSON),
        f"""in {_RELATIVES}, in {_WHOSE} {_RELATIVES}|family, ( {_RELATIVES},
        in {_WHOSE} maternal|paternal|older|younger, in the patient's {_RELATIVES}|family,
        in|( maternal|paternal|family, of the family, {_WHOSE} {_THEIRS} side""",
    ),
    # A relative who only tells, or comes along.
    (
        Cue(),
        f"""{_RELATIVES} {_TELLS}, {_RELATIVES} has|have|also {_TELLS},
        {_RELATIVES} is|are|was|were concerned|worried|present|told,
        {_RELATIVES} does|did|was not think|know|report|notice|recall|able,
        per|by|with|to|from {_RELATIVES}|{_THEIRS}, per|by|with|to the patient's {_RELATIVES},
        per|by|with|to|from {_WHOSE} {_RELATIVES}|{_THEIRS}, {_THEIRS} report|concern|request,
        {_RELATIVES} is|was at bedside, {_RELATIVES} at bedside,
        mother|father of two|three|four|2|3|4, relative to, twin gestation|pregnancy""",
    ),
    (Cue(ahead=NEGATED), f"{_RELATIVES} deny|denies|denied"),
    # Longer phrases that only look like cues.
    (
        Cue(),
        f"""not only|necessarily|just, no doubt|wonder, gram negative, gram-negative,
        whether or not, with or without, with and without, risk factor|factors, if not, even if,
        as if, history of present|presenting, history and physical, history :,
        social|interval|clinical|brief history, {_SPAN} history|hx|prior, {_SPAN} history|hx of,
        prior to, the past few|several|couple|two,
        year|years|yr|month|months|week|weeks|day|days old, year|years|yr|month|week|day - old,
        over|for|during|within the past, this past, past {_SPAN}, if possible|any, as possible,
        free air|fluid|text, no ., yes or no, yes - no""",
    ),
    (Cue(ends=ANY), "; , but, however, nevertheless, whereas, because, given, pero, aunque"),
    (
        Cue(ends=ANY - OTHER_PERSON),
        """although, though, except, besides, apart|aside from, other than, despite, therefore,
        thus, in view|light of, in the setting|context of, now, who""",
    ),
    (
        Cue(ends=DOUBTED | HYPOTHETICAL),
        """positive|+ve for, admits, endorses, complains|complained|complaining, c/o, known,
        still""",
    ),
    (Cue(ends=DOUBTED), "which, so, while, when, since, until, then, yet, only, just, reports"),
    (
        Cue(ends=ANY),
        """presents|presented|presenting, admitted, comes|came in|to, referred, here for|with,
        brought in|to, p/w""",
    ),
    (Cue(ends=HISTORICAL), "today, currently, current, recently, new, found to, now has"),
    (Cue(ends=OTHER_PERSON), "personal, himself, herself, patient's"),
    (Cue(ends=OTHER_PERSON, verb_ends=DOUBTED), "patient, pt"),
    (Cue(verb_ends=DOUBTED | HISTORICAL | HYPOTHETICAL), "he, she, they, we, there, it, will"),
    (Cue(ends=DOUBTED | HYPOTHETICAL), "and has|had"),
    (Cue(verb_ends=DOUBTED), "is, are, was, were, has, had, shows, showed, revealed, remains"),
    (
        Cue(pauses=DOUBTED),
        """due|secondary|related to, after, before, during, following, from, for, with, on, his,
        her, their,
        change|changes|increase|decrease|improvement|worsening|difference|reduction in|of,
        relief|progression|control|cause|source|etiology|treatment|complications of, response to""",
    ),
    (Cue(pauses=HYPOTHETICAL), "his, her, due|secondary to"),
    (Cue(pauses=UNCERTAIN), "as well as"),
]


def _build_trie() -> dict[str, Any]:
    """Build the word-by-word trie of all cue phrases, with each phrase's `Cue` under the key "".

    A phrase that is in several lists gets the effects of them all.
    """
    root: dict[str, Any] = {"\n": {"": Cue(ends=ANY - HISTORICAL)}}
    for cue, phrases in _LISTS:
        for phrase in phrases.split(","):
            for words in product(*(each.split("|") for each in phrase.split())):
                node = root
                for word in WORD.findall(" ".join(words)):
                    node = node.setdefault(word, {})
                node[""] = Cue(*map(frozenset.union, node[""], cue)) if "" in node else cue
    return root


CUES = _build_trie()
