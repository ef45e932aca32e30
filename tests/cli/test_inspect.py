from helpers import medsyn, refusal, write_files


def test_inspect_prints_the_counts_that_evaluation_does(demo, tmp_path, capsys):
    medsyn("inspect", demo / "share/train")
    inspected = capsys.readouterr().out.partition("  cleaned 5 note(s) of de-id")[0]
    assert inspected == (
        "10 notes, 3 patients, 0 codes, 58 mentions, 52 queries\n"
        "  read 10 file(s) of Knowtator XML\n"
        "  read 10 file(s) of plain text\n"
        "  kept 10 note(s) without codes\n"
    )
    medsyn(
        "evaluate", "model=ngram", "data=files", f"data.tune={demo}/share/train", f"out={tmp_path}"
    )
    assert inspected in capsys.readouterr().out


def test_inspect_prints_the_counts_that_training_does(demo, tmp_path, capsys):
    medsyn("inspect", demo / "mimic")
    first, *details = capsys.readouterr().out.partition("\n\n")[0].splitlines()
    data = ["data=mimic3", f"data.root={demo}/mimic", f"out={tmp_path}"]
    medsyn("train", "model=word2vec", "model.epochs=0", *data)
    trained = capsys.readouterr().out
    assert first.startswith("75 notes, 30 patients, ")
    assert first.partition(", 0 mentions")[0] in trained
    assert "\n".join(details) in trained


def test_inspect_counts_what_would_stop_a_run_and_takes_column_names(tmp_path, capsys):
    files = {"a.csv": "id,Befund\n1,Gicht\n2,\n", "1.ann": "T1\tDisorder 0 4\tnope\n"}
    medsyn("inspect", write_files(tmp_path, files), "--column", "text=Befund")
    output = capsys.readouterr().out
    assert "skipped 1 mention(s) whose offsets do not fit the text" in output
    assert "skipped 1 note(s) without text" in output
    assert "ROLE=NAME" in refusal("inspect", tmp_path, "--column", "Befund")
    assert "does not exist" in refusal("inspect", tmp_path / "absent")


def test_advice_names_flags_and_leaves_the_users_words_alone(tmp_path):
    path = write_files(tmp_path, {"data.categories.csv": "id,words\n1,Fine\n"})
    message = refusal("inspect", path / "data.categories.csv")
    assert "data.categories.csv: no column" in message
    assert "--column text=NAME" in message
    assert "Change --encoding: " in refusal("inspect", path, "--encoding", "morse")
    assert refusal("inspect", path / "absent").endswith("Correct the path.")
