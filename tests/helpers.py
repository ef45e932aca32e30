"""Small real things for tests: marked-up notes, files, tiny models and the command itself."""

import csv
import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from hydra import compose, initialize_config_module
from safetensors.torch import load_file

from medsyn import cli
from medsyn.data.corpus.prepared import Corpus, write_corpus
from medsyn.data.corpus.training_notes import TrainingNotes
from medsyn.data.corpus.vocabulary import Vocabulary
from medsyn.data.files import DataFiles
from medsyn.data.gold.part import GoldPart
from medsyn.data.gold.splits import read_split
from medsyn.data.readers.documents import ReadStats
from medsyn.data.records import Mention, Note
from medsyn.jobs.config import build

SMALL_DEMO = ["data=demo", "data.source.patients=30"]

STORED = Path(__file__).parent / "stored"
TINY_BERT = STORED / "folder-1/bert/encoder"
"""Random weights, three layers, 32 positions, and a cased vocabulary of letters."""

SYNSETS = Path(__file__).parent / "models/contrastive/synsets.csv"

_WEIGHTS = ("weights.safetensors", "encoder/model.safetensors")
_LANGUAGE = ["min_count=1", "batch_tokens=512", "learning_rate=0.02", "epochs=2"]
_ENCODER = ["character_dim=4", "filters=[[1,4],[2,4],[3,8]]", "projection_dim=8"]
_ELMO = [*_LANGUAGE, *_ENCODER, "negatives=32", "cell_dim=16", "warm_start=null", "bfloat16=false"]
_CONTEXT2VEC = [*_LANGUAGE, "input_dim=8", "dim=8"]
_MED2VEC = ["code_dim=6", "visit_dim=6", "batch_admissions=16", "learning_rate=0.05", "epochs=4"]
_HYBRID = ["dim=32", "buckets=4096", "batch_pairs=64", "learning_rate=0.1", "epochs=3"]
_CONTRASTIVE = [
    f"pairs.vocabularies=[none,{SYNSETS}]",
    "learning_rate=0.003",
    "batch_pairs=8",
    "epochs=2",
]
_FUSED = [f"med2vec.{setting}" for setting in _MED2VEC]
_TINY = {
    "ngram": [],
    "word2vec": ["dim=16", "min_count=1"],
    "med2vec": _MED2VEC,
    "context2vec": _CONTEXT2VEC,
    "context2vec_med2vec": _CONTEXT2VEC + _FUSED,
    "elmo": _ELMO,
    "elmo_med2vec_in": _ELMO + _FUSED,
    "elmo_med2vec_out": _ELMO + _FUSED,
    "mimick": [
        *_ENCODER,
        "word2vec.min_count=1",
        "batch_words=32",
        "bfloat16=false",
        "learning_rate=0.03",
        "epochs=2",
    ],
    "bert": [f"pretrained={TINY_BERT}"],
    "sentence_transformer": [f"pretrained={TINY_BERT}"],
    "contrastive": [f"pretrained={TINY_BERT}", *_CONTRASTIVE],
    "sparse_dense": [f"backbone={TINY_BERT}", f"pairs.vocabularies={SYNSETS}", "batch_pairs=4"],
    "hybrid": [f"backbone={TINY_BERT}", *_HYBRID],
}
TINY = {name: [f"model.{setting}" for setting in settings] for name, settings in _TINY.items()}
"""For each model, the overrides that make it train in a second or two."""


def marked(text, note_id="n", **fields):
    """The mention in «guillemets», of which several make a discontiguous one."""
    spans = [
        (match.start() - 2 * index, match.end() - 2 * index - 2)
        for index, match in enumerate(re.finditer("«[^»]*»", text))
    ]
    return Mention(Note(note_id, re.sub("[«»]", "", text), **fields), tuple(spans))


def gold_part(*rows):
    """From (string, concept) rows, each in a note of its own."""
    mentions = [marked(f"«{text}»", f"n{index:04d}") for index, (text, _) in enumerate(rows)]
    notes = tuple(mention.note for mention in mentions)
    return GoldPart("tune", notes, tuple(mentions), tuple(concept for _, concept in rows))


def gold_note(note_id, text, concept, **fields):
    """A JSONL record with one marked mention."""
    mention = marked(text)
    mentions = [{"spans": mention.spans, "concept": concept, "type": "Disorder"}]
    return {"id": note_id, "text": mention.note.text, "mentions": mentions, **fields}


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_files(folder, files):
    """From names to text or bytes, written as they are."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def read_gold(paths, **keys):
    [part] = read_split(DataFiles(tune=paths, **keys), "tune", to_score=False)
    return part


def mentions_of(part):
    pairs = zip(part.mentions, part.concepts, strict=True)
    return [(mention.note.id, mention.text, concept) for mention, concept in pairs]


def training_notes(paths, tally=None, clean=True, **keys):
    return list(
        TrainingNotes(DataFiles(notes=paths, **keys), []).notes(tally or ReadStats(), clean)
    )


def corpus_of(folder, *texts):
    folder.mkdir(parents=True, exist_ok=True)
    write_corpus([Note(f"n{index}", text) for index, text in enumerate(texts)], folder)
    return Corpus(folder)


def compose_config(*overrides, name="train"):
    with initialize_config_module("medsyn.conf", version_base="1.3"):
        return compose(name, list(overrides))


def tiny_model(name, *overrides):
    torch.manual_seed(0)
    return build(compose_config(f"model={name}", *TINY[name], *overrides).model, "model")


def with_words(model, text):
    """A neural model, made ready for use with the words of `text` as its vocabulary."""
    model.build({"words": Vocabulary.from_counts(dict.fromkeys(text.split(), 1), 1, None).words})
    return model.eval()


def medsyn(*arguments):
    cli.main([str(argument) for argument in arguments])


def training(name, out, *overrides):
    return ["train", f"model={name}", *TINY[name], *SMALL_DEMO, f"out={out}", *overrides]


def train(name, out, *overrides):
    medsyn(*training(name, out, *overrides))
    return out


@contextmanager
def started(arguments):
    """The command as a process of its own, which ends with the block."""
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([COMMAND, *arguments], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition, process):
    while not (found := condition()):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.0005)
    return found


def wait_for_checkpoint(out, process):
    wait_for(lambda: list(out.glob("training/*/checkpoints/last.ckpt")), process)


def children_of(pid):
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def refusal(*arguments):
    """The message with which the command ends."""
    with pytest.raises(SystemExit) as stop:
        medsyn(*arguments)
    assert stop.value.code.startswith("error: ")
    return stop.value.code


def metrics_in(folder):
    return json.loads((folder / "metrics.json").read_bytes())


def training_folder(out, name="elmo"):
    [folder] = (out / "training").glob(f"{name}-*")
    return folder


def checkpoint(out, which, name="elmo"):
    file = training_folder(out, name) / "checkpoints" / f"{which}.ckpt"
    return torch.load(file, weights_only=True)


def moments(out, name):
    """The optimiser's running means of each gradient, or of its square."""
    return checkpoint(out, "last", name)["optimizer_states"][0]["state"]


def weights(out):
    return load_file(next(file for file in (out / "model" / n for n in _WEIGHTS) if file.exists()))


def logged(out, name="elmo"):
    [log] = training_folder(out, name).rglob("metrics.csv")
    return list(csv.DictReader(log.read_text().splitlines()))


MODELS = sorted(TINY)
NEURAL = sorted(set(MODELS) - {"bert", "ngram", "sentence_transformer", "word2vec"})

AWKWARD_TERMS = ["Crohn's", "Ménière", "HER2+", "#NOF", "fracture, rib", "=1+1", "<script>"]
AWKWARD_TERMS += ["a => b", 'say "ah" \\ [bold]', "x'); DROP TABLE terms;--"]

COMMAND = str(Path(sys.executable).with_name("medsyn"))


def require(is_there, what):
    if not is_there:
        pytest.skip(f"needs {what}")
