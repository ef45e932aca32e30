"""Plants invented names in notes, and counts those that become terms, and the eponyms that stay.

Usage: names.py NOTES.jsonl.gz OUT [SEED]
"""

import gzip
import json
import random
import re
import sys
from collections import Counter
from pathlib import Path

from medsyn import open_index
from medsyn.cli import main as medsyn

PEOPLE, NOTES_EACH, SENTENCES_EACH = 200, (5, 9), 3
TEMPLATES = {
    "patient": [
        "Mr. {last} was seen again today.",
        "{first} {last} is a 58-year-old woman.",
        "PATIENT NAME: {LAST}, {FIRST}",
        "Patient: {first} {last}",
        "{first} reports that she sleeps well.",
        "I had the pleasure of seeing {first} {last} in clinic.",
        "Ms. {last}'s questions were answered.",
        "RE: {last}, {first}",
        "I told {first} to call with any concern.",
    ],
    "relative": [
        "Her daughter, {first} {last}, was present.",
        "He lives with his wife {first}.",
        "Spoke with {first} {last} (son) by phone.",
        "Emergency contact is {first} {last}.",
        "Accompanied by {first} {last}.",
        "{first}, his sister, will drive him home.",
        "The plan was discussed with {first} and the family.",
    ],
    "clinician": [
        "Electronically signed by {first} {last}, MD",
        "Dr. {last} was present throughout.",
        "{first} {last}, M.D.",
        "SURGEON: {FIRST} {LAST}",
        "Discussed with {last} from cardiology.",
        "Dictated by: {first} {last}",
        "Reviewed by {first} {last} RN.",
        "Thank you, {first} {last}",
        "Follow up with dr. {lower} in two weeks.",
    ],
}
# Model-written, from general knowledge. Those in three notes or more are counted.
EPONYMS = """
    Achilles Addison Adson Allen Allis Alzheimer Apgar Asperger Babcock Babinski Baker Bankart
    Barrett Bartholin Bell Bier Bovie Bowman Breslow Broviac Bruce Brudzinski Buck Calot Chiari
    Cobb Colles Cooper Coombs Crohn Cushing DeBakey Denonvilliers Descemet Doppler Douglas Down
    Duchenne Dupuytren Epstein Esmarch Fallot Finkelstein Fogarty Foley Fontan Fowler Gelpi Gerota
    Glasgow Gleason Gram Graves Guillain Hartmann Hashimoto Hasson Heaney Hemovac Hickman Hodgkin
    Hoffmann Hohmann Holter Homans Huntington Jackson Judkins Kaposi Kawasaki Kelly Kernig Kerrison
    Kirschner Kocher Lachman Lembert Marfan Mayo McBurney McMurray Meckel Meniere Metzenbaum Mohs
    Morton Murphy Neer Nissen Paget Papanicolaou Parkinson Penfield Penrose Pfannenstiel Phalen
    Raynaud Reiter Romberg Roux Scarpa Seldinger Sjogren Spurling Steinmann Swan Tenon Tinel Toldt
    Treitz Trendelenburg Valsalva Veress Waldeyer Weitlaner Whipple Willebrand Willis Wilms Yankauer
""".split()  # noqa: SIM905


def invented(chance: random.Random) -> str:
    onsets = ["b", "br", "d", "f", "g", "h", "k", "l", "m", "n", "r", "s", "sh", "t", "v", "w", "z"]
    syllables = (chance.choice(onsets) + chance.choice("aeiou") for _ in range(2))
    return ("".join(syllables) + chance.choice(["nski", "ra", "lton", "mba", "rez", "na"])).title()


def plant(texts: list[str], chance: random.Random) -> list[tuple[str, str]]:
    """Changes `texts`. Each person has a few kinds of sentence, so that some never get a title."""
    taken, people = set(re.findall(r"\w+", " ".join(texts).lower())), list[tuple[str, str]]()
    while len(people) < PEOPLE:
        first, last = invented(chance), invented(chance)
        if taken.isdisjoint([first.lower(), last.lower()]):
            taken.update([first.lower(), last.lower()])
            kinds = chance.sample([*TEMPLATES.values()][len(people) % 3], SENTENCES_EACH)
            spellings = {"first": first, "last": last, "FIRST": first.upper(), "LAST": last.upper()}
            for note in chance.sample(range(len(texts)), chance.randint(*NOTES_EACH)):
                sentence = chance.choice(kinds).format(**spellings, lower=last.lower())
                at = chance.choice([0, *(m.end() for m in re.finditer(r"\w\. ", texts[note]))])
                end = " " if sentence.endswith(".") else "\n"
                texts[note] = texts[note][:at] + sentence + end + texts[note][at:]
            people.append((first, last))
    return people


def eponyms_in(texts: list[str]) -> list[str]:
    notes = Counter(word for text in texts for word in set(re.findall(r"\w+", text)))
    return [name for name in EPONYMS if notes[name] >= 3]


def main(source: Path, out: Path, seed: int) -> None:
    texts = [json.loads(line)["text"] for line in gzip.decompress(source.read_bytes()).splitlines()]
    eponyms, people = eponyms_in(texts), plant(texts, random.Random(seed))
    out.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps({"id": number, "text": text}) for number, text in enumerate(texts))
    (out / "notes.jsonl").write_text("\n".join(lines), encoding="utf-8")
    medsyn(["build", str(out / "notes.jsonl"), "--out", str(out / "index")])
    keys = (term.key for term in open_index(out / "index").store.terms())
    words = {word for key in keys for word in re.findall(r"\w+", key.casefold())}
    leaked = [person for person in people if words & {name.lower() for name in person}]
    lost = [name for name in eponyms if name.lower() not in words]
    print(f"{len(leaked)} of {len(people)} people are in a term: {leaked}")
    print(f"{len(eponyms) - len(lost)} of {len(eponyms)} eponyms stay. Lost: {lost}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 0)
