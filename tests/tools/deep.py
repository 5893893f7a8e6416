"""The C++ autoencoder as seen from Python, planted groups to try it on, and its twin in PyTorch."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from types import SimpleNamespace
from typing import Any

import numpy as np

# Reconstruction, KL, compactness and separation.
LOSSES = {"reconstruction": (1, 0, 0, 0), "dec": (0, 1, 0, 0), "idec": (1, 0.1, 0, 0), "hybrid": (1, 0.3, 0.15, 0.08)}
SEPARATION_LIMIT = 10


def model_of(result: SimpleNamespace) -> dict[str, np.ndarray]:
    """The arguments that hand a model back to the bridge."""
    return {name: getattr(result, name) for name in ("widths", "encoder", "decoder", "centres")}


def layers(widths: Sequence[float], parameters: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each layer's inputs x outputs weights, and its biases."""
    for inputs, outputs in pairwise(map(int, widths)):
        layer, parameters = np.split(parameters, [(inputs + 1) * outputs])
        yield layer[:-outputs].reshape(inputs, outputs), layer[-outputs:]


def planted_groups(shape: str, seed: int, rows: int = 1500) -> tuple[np.ndarray, np.ndarray]:
    """Three curved groups in a plane, which is bent into 17 noisy, standardised features."""
    rng = np.random.default_rng(seed)
    group, along = rng.integers(0, 3, rows), rng.uniform(0, 1, rows)
    plane = {
        "rings": (group + 1) * np.exp(2j * np.pi * along),
        "moons": 2 * np.exp(1j * np.pi * along * (-1) ** group) + 2.4 * group + 0.8j * (group % 2),
        "spirals": (0.7 + 2.5 * along) * np.exp(1j * (2 * np.pi * group / 3 + 4 * along)),
    }[shape]
    flat = np.c_[plane.real, plane.imag] + rng.normal(0, 0.06, (rows, 2))
    points = np.tanh(flat @ rng.normal(0, 0.3, (2, 17))) + rng.normal(0, 0.02, (rows, 17))
    return (points - points.mean(0)) / points.std(0), group


class TorchTwin:
    """The same model, loss and optimiser, starting from the same weights."""

    def __init__(self, model: dict[str, np.ndarray], loss: str, learning_rate: float) -> None:
        import torch

        self.torch, self.weights = torch, LOSSES[loss]
        self.encoder = self._network(model["widths"], model["encoder"])
        self.decoder = self._network(model["widths"][::-1], model["decoder"])
        self.centres = torch.tensor(model["centres"], dtype=torch.float32, requires_grad=True)
        parameters = [*self.encoder.parameters(), *self.decoder.parameters(), self.centres]
        self.adam = torch.optim.Adam(parameters, lr=learning_rate, fused=True)

    def _network(self, widths: Any, parameters: np.ndarray) -> Any:
        nn, modules = self.torch.nn, []
        for weights, biases in layers(widths, parameters):
            linear = nn.Linear(*weights.shape)
            linear.load_state_dict({"weight": self.torch.tensor(weights.T), "bias": self.torch.tensor(biases)})
            modules += [linear, nn.ReLU(inplace=True)]
        return nn.Sequential(*modules[:-1])

    def step(self, batch: Any, targets: Any) -> None:
        functional = self.torch.nn.functional
        reconstruction, kl, compactness, separation = self.weights
        latent = self.encoder(batch)
        loss = reconstruction * functional.mse_loss(self.decoder(latent), batch)
        if kl:
            squared = (latent[:, None] - self.centres).square().sum(2)
            log_q = functional.log_softmax(-squared.log1p(), 1)
            loss = loss + kl * functional.kl_div(log_q, targets, reduction="batchmean")
        if compactness:
            apart = SEPARATION_LIMIT * (functional.pdist(self.centres) / SEPARATION_LIMIT).tanh().mean()
            loss = loss + compactness * squared.gather(1, targets.argmax(1, keepdim=True)).mean() - separation * apart
        self.adam.zero_grad()
        loss.backward()
        self.adam.step()

    def parameters(self) -> np.ndarray:
        """The encoder's, the decoder's and the centres, laid out as in C++."""
        arrays = [p.detach().numpy().T for p in (*self.encoder.parameters(), *self.decoder.parameters())]
        return np.concatenate([array.ravel() for array in (*arrays, self.centres.detach().numpy())])
