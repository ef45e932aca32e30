import pytest
import torch
from torchmetrics.retrieval import RetrievalHitRate, RetrievalMRR

from medsyn.eval.metrics import Coverage, MeanJaroWinkler, MeanReciprocalRank, TopOneAccuracy


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (MeanReciprocalRank(), RetrievalMRR(top_k=50)),
        (Coverage(), RetrievalHitRate(top_k=50)),
        (TopOneAccuracy(), RetrievalHitRate(top_k=1)),
    ],
)
def test_metrics_agree_with_torchmetrics_on_positive_untied_scores(ours, theirs):
    for query, rank in enumerate([1, 1, 2, 7, 50, 51, 60]):
        ours.update(torch.tensor([rank if rank <= 50 else 0]))
        ranks = torch.arange(1, 61)
        theirs.update(1 / ranks, ranks == rank, torch.full((60,), query))
    assert float(ours.compute()) == pytest.approx(float(theirs.compute()))


def test_jaro_winkler_is_the_textbook_similarity():
    metric = MeanJaroWinkler()
    assert float(metric([("MARTHA", "MARHTA")])) == pytest.approx(0.9611, abs=1e-4)
