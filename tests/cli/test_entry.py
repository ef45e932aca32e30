"""A user's mistake ends in one message that names the cause."""

import shutil
import subprocess
import sys

import pytest

from helpers import gold_note, refusal, write_jsonl


@pytest.fixture
def files(tmp_path, monkeypatch, trained):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.jsonl").touch()
    write_jsonl(tmp_path / "blank.jsonl", [{"id": "1", "text": " "}])
    write_jsonl(tmp_path / "lonely.jsonl", [gold_note("1", "«gout»", "A")])
    for name in ("whole", "damaged"):
        shutil.copytree(trained("elmo") / "model", tmp_path / name)
    (tmp_path / "damaged/weights.safetensors").write_bytes(b"cut")


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train data=files data.notes=absent.jsonl", "absent.jsonl does not exist"),
        ("train data=files data.notes=empty.jsonl", "empty.jsonl: no text to read"),
        ("train data=files data.notes=blank.jsonl", "skipped 1 note(s) without text"),
        ("train data=files", "Set data.notes"),
        ("train data=open", "Set data.root"),
        ("train data=ncbi data.root=nowhere", "NCBIdevelopset_corpus.txt does not exist"),
        ("train layer=3", "elmo has no view layer=3. Choose from layer=0,1,2"),
        ("train pooling=mean", "pooling=avg,max"),
        ("train model.dropout=2", "model.dropout: input should be less than 1"),
        ("train model.dropuot=0", "model.dropuot"),
        ("train model=elmoo", "elmoo"),
        ("train trainer.precision=7", "settings of trainer"),
        ("train trainer.limit_val_batches=0.0001 data.source.patients=30", "settings of trainer"),
        ("train logger=null", "needs a name"),
        ("train model=med2vec layer=1 pooling=max", "Choose from pooling=avg."),
        ("train out=empty.jsonl", "empty.jsonl"),
        ("evaluate model=ngram data=files data.tune=lonely.jsonl", "no mention is a query"),
        ("evaluate model=ngram data=files", "There is no tune split"),
        ("evaluate model=ngram split=dev", "split: input should be 'tune' or 'test'"),
        ("evaluate model=elmo", "elmo needs training"),
        ("evaluate", "Give one of checkpoint"),
        ("evaluate checkpoint=whole layer=7", "no view layer=7"),
        ("evaluate checkpoint=absent", "absent does not exist"),
        ("evaluate checkpoint=damaged", "weights.safetensors is missing or damaged"),
        ("evaluate checkpoint=lonely.jsonl", "not a whole medsyn checkpoint"),
    ],
)
def test_a_mistake_names_its_cause(command, cause):
    assert cause in refusal(*command.split())


@pytest.mark.parametrize("script", ["train.py", "evaluate.py"])
def test_the_scripts_print_that_message_and_nothing_else(script, tmp_path, pytestconfig):
    arguments = ["model=ngram", "data=files", "data.tune=absent.jsonl"]
    command = [sys.executable, pytestconfig.rootpath / script, *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == (
        f"error: {tmp_path}/absent.jsonl does not exist. "
        "Correct data.tune, or data.root for a preset.\n"
    )
