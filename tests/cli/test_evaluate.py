import pytest

from helpers import (
    SMALL_DEMO,
    gold_note,
    medsyn,
    metrics_in,
    read_jsonl,
    train,
    training_folder,
    write_jsonl,
)


def test_a_saved_model_gives_the_figures_that_its_training_reported(trained, tmp_path):
    medsyn("evaluate", f"checkpoint={trained('elmo')}/model", *SMALL_DEMO, f"out={tmp_path}")
    assert metrics_in(tmp_path) == metrics_in(trained("elmo"))


def test_a_checkpoint_file_can_be_evaluated(trained, tmp_path):
    best = training_folder(trained("elmo")) / "checkpoints/best.ckpt"
    expected = metrics_in(trained("elmo"))
    view = [f"{key}={expected[key]}" for key in ("layer", "pooling")]
    medsyn("evaluate", f"checkpoint={best}", *view, *SMALL_DEMO, f"out={tmp_path}")
    assert metrics_in(tmp_path) == expected


def test_a_sweep_scores_each_view_of_a_saved_model(trained, tmp_path):
    grid = [f"checkpoint={trained('elmo')}/model", "layer=0,2,3", "pooling=avg,max", "split=test"]
    medsyn("evaluate", "-m", *grid, *SMALL_DEMO, f"out={tmp_path}")
    results = [metrics_in(path.parent) for path in sorted(tmp_path.glob("*/metrics.json"))]
    assert [(result["layer"], result["pooling"], result["split"]) for result in results] == [
        (layer, pooling, "test") for layer in (0, 2) for pooling in ("avg", "max")
    ]
    assert len({result["mrr"] for result in results}) == 4


def test_rankings_hold_each_query_and_agree_with_the_metrics(trained):
    rows, metrics = read_jsonl(trained("ngram") / "rankings.jsonl"), metrics_in(trained("ngram"))
    reciprocal_ranks = []
    for row in rows:
        hits = [item["concept"] == row["query"]["concept"] for item in row["candidates"]]
        assert row["rank"] == (hits.index(True) + 1 if True in hits else None)
        reciprocal_ranks.append(1 / row["rank"] if row["rank"] else 0)
    assert len(rows) == metrics["n"]
    assert sum(reciprocal_ranks) / len(rows) == pytest.approx(metrics["mrr"])


def test_odd_paths_work_and_users_text_is_printed_as_text(tmp_path, capsys):
    folder = tmp_path / "Hôpital (est) d'été"
    notes = [gold_note("1", "«[bold]gout[/]»", "A"), gold_note("2", "«gout\x1b[2J»", "A")]
    tune = write_jsonl(folder / "tune.jsonl", notes)
    medsyn(
        "evaluate",
        "model=ngram",
        "data=files",
        f"data.tune={tune}",
        "examples=2",
        f"out={folder}/out",
    )
    output = capsys.readouterr().out
    assert "[bold]gout[/]*" in output
    assert "\x1b" not in output
    assert metrics_in(folder / "out")["mrr"] == 1


@pytest.mark.parametrize("name", ["word2vec", "elmo"])
def test_a_split_that_training_was_not_told_of_gets_a_warning(name, trained, tmp_path, capsys):
    untold = train(name, tmp_path, "data.test=null", "model.epochs=0")
    for out, warns in ((trained(name), False), (untold, True)):
        medsyn(
            "evaluate", f"checkpoint={out}/model", "split=test", *SMALL_DEMO, f"out={tmp_path}/o"
        )
        assert ("was not told of 6 of these 6 notes" in capsys.readouterr().out) == warns
