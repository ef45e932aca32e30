"""Writes what medsyn computes for a fixed seed, to compare two versions of the code.

Usage: snapshot.py OUT [CORPORA], once before a refactoring and once after it, then
`diff -r BEFORE AFTER`. It runs only the commands, so it also runs against an earlier release.
Trained weights vary between processors, so take both snapshots on one machine.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import COMMAND

MODELS = "ngram,word2vec,med2vec,context2vec,context2vec_med2vec,elmo,elmo_med2vec_in"
MODELS += ",elmo_med2vec_out,variant/minilm,hybrid,variant/hybrid_no_backbone"
FORMATS = ["solr", "spacy", "medspacy", "skos", "sssom", "csv", "word2vec"]
UNSEEN_TERMS = ["hart failur", "KS", "chf exacerbation", "trouble breathing"]


def medsyn(*arguments: object) -> bytes:
    return subprocess.check_output([COMMAND, *map(str, arguments)])


def models(out: Path, scratch: Path) -> None:
    """Every model's figures and rankings after a short training on the demo notes."""
    short = ["trainer.max_steps=10", "data.source.patients=60"]
    medsyn("train", "-m", f"model={MODELS}", *short, f"out={scratch}")
    for name in ("metrics.json", "rankings.jsonl", "model/medsyn.json"):
        for job, model in enumerate(MODELS.split(",")):
            target = out / f"{Path(model).name}.{Path(name).name}"
            shutil.copyfile(scratch / str(job) / name, target)


def lexicon(name: str, notes: Path, out: Path, scratch: Path) -> None:
    """An index's groups, the answers for their terms and for unseen ones, and its exports."""
    index, terms = scratch / name, scratch / "terms.txt"
    medsyn("build", notes, "--out", index)
    groups = medsyn("groups", index, "--top", 300, "--json")
    queries = [term for each in json.loads(groups) for term in (each["term"], *each["synonyms"])]
    terms.write_text("\n".join(queries + UNSEEN_TERMS), encoding="utf-8")
    answers = {
        "groups.json": groups,
        "synonyms.json": medsyn("synonyms", index, "--terms", terms, "--top", 30, "--json"),
        "context.txt": medsyn("synonyms", index, "MS", "--context", "Echo shows MS, a murmur."),
    }
    for file, content in answers.items():
        (out / f"{name}.{file}").write_bytes(content)
    for each in FORMATS:
        target = out / f"{name}.{each}"
        medsyn("export", index, "--format", each, "--unreviewed", 0.7, "--out", target)


def main(out: Path, corpora: Path | None = None) -> None:
    out.mkdir(parents=True)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        models(out, scratch / "sweep")
        medsyn("demo-notes", "--out", scratch / "demo.jsonl")
        lexicon("demo", scratch / "demo.jsonl", out, scratch)
        if corpora:
            lexicon("abstracts", corpora / "bc5cdr/CDR_DevelopmentSet.PubTator.txt", out, scratch)
            [model] = scratch.glob("abstracts/builds/*/model")
            ncbi = ["data=ncbi", f"data.root={corpora}"]
            medsyn("evaluate", f"checkpoint={model}", *ncbi, f"out={scratch / 'ncbi'}")
            shutil.copyfile(scratch / "ncbi/rankings.jsonl", out / "ncbi.rankings.jsonl")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
