"""Med2vec's network and its two losses."""

import torch
from torch import Tensor, nn

_LOG_FLOOR = 1e-8


class Med2vecNetwork(nn.Module):
    """A two-layer perceptron from a visit's multi-hot codes and demographics to its vector."""

    def __init__(
        self, codes: int, labels: int, code_dim: int, visit_dim: int, demographics: int
    ) -> None:
        """Create the code, visit and output layers, with small uniform weights and zero biases."""
        super().__init__()
        self.code_weight = nn.Parameter(torch.empty(codes, code_dim))
        self.code_bias = nn.Parameter(torch.empty(code_dim))
        self.visit = nn.Linear(code_dim + demographics, visit_dim)
        self.output = nn.Linear(visit_dim, labels)
        for parameter in self.parameters():
            bound = 0.01 if parameter.ndim == 2 else 0.0
            nn.init.uniform_(parameter, -bound, bound)

    def code_vectors(self) -> Tensor:
        """Return the code weights after a ReLU, (codes, code_dim)."""
        return self.code_weight.relu()

    def forward(self, multi_hot: Tensor, demographics: Tensor) -> Tensor:
        """Compute visit vectors from multi-hot codes and demographics: (visits, visit_dim)."""
        from_codes = (multi_hot @ self.code_weight + self.code_bias).relu()
        visits: Tensor = self.visit(torch.cat([from_codes, demographics], dim=1)).relu()
        return visits

    def code_loss(self, multi_hot: Tensor) -> Tensor:
        """Return the skip-gram loss, in which each code predicts the other codes of its visit.

        `multi_hot` is (visits, codes). The loss is the mean over those pairs, or 0 without any.
        """
        present = multi_hot.any(dim=0).nonzero()[:, 0]
        # (present, present): how many visits each two codes share
        pairs = (multi_hot[:, present].T @ multi_hot[:, present]).fill_diagonal_(0)
        vectors = self.code_vectors()
        log_probs = (vectors[present] @ vectors.T).log_softmax(dim=1)[:, present]
        return -(pairs * log_probs).sum() / pairs.sum().clamp(min=1)

    def visit_loss(self, visits: Tensor, labels: Tensor, patients: Tensor, window: int) -> Tensor:
        """Return the loss of predicting the labels of a patient's visits up to `window` away.

        `visits` is (visits, visit_dim), `labels` (visits, labels) and `patients` (visits,). As in
        the reference implementation, this is a binary cross-entropy on a softmax.
        """
        probs = self.output(visits).softmax(dim=1)  # (visits, labels)
        if_present, if_absent = (probs + _LOG_FLOOR).log(), (1 - probs + _LOG_FLOOR).log()

        def cross_entropy(sources: slice, targets: slice) -> Tensor:
            """Return the cross-entropy of each source visit predicting its target's labels."""
            wanted = labels[targets]
            return -torch.where(wanted > 0, if_present[sources], if_absent[sources]).sum(dim=1)

        losses = []
        for offset in range(1, window + 1):
            earlier, later = slice(None, -offset), slice(offset, None)
            neighbours = patients[earlier] == patients[later]
            both_ways = cross_entropy(earlier, later) + cross_entropy(later, earlier)
            losses.append((both_ways * neighbours).sum() / neighbours.sum().clamp(min=1))
        return torch.stack(losses).sum()
