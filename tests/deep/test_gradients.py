"""Every gradient against finite differences in double precision, and whole training steps against PyTorch."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from tools.deep import LOSSES, SEPARATION_LIMIT, TorchTwin, layers
from tools.native import Native

deep = Native("deep")
losses = pytest.mark.parametrize("loss", LOSSES)


def forward(widths, parameters, x):
    for i, (weights, biases) in enumerate(layers(widths, parameters)):
        x = (np.maximum(x, 0) if i else x) @ weights + biases
    return x


def student_t(latent, centres):
    kernel = 1 / (1 + cdist(latent, centres, "sqeuclidean"))
    return kernel / kernel.sum(1, keepdims=True)


def problem(widths, k, rows):
    rng = np.random.default_rng(rows)

    def parameters(sizes):
        return np.concatenate([rng.normal(0, a**-0.5, (a + 1) * b) for a, b in zip(sizes, sizes[1:], strict=False)])

    model = {
        "widths": widths,
        "encoder": parameters(widths),
        "decoder": parameters(widths[::-1]),
        "centres": rng.normal(0, 2, (k, widths[-1])),
    }
    return model, rng.normal(size=(rows, widths[0])), rng.dirichlet(np.ones(k), rows)


def flat(model):
    return np.concatenate([model["encoder"], model["decoder"], model["centres"].ravel()])


def slopes(function, at, indices, step=1e-6):
    def nudged(index, by):
        moved = at.copy()
        moved[index] += by
        return function(moved)

    return [(nudged(i, step) - nudged(i, -step)) / (2 * step) for i in indices]


@losses
@pytest.mark.parametrize(("widths", "k", "rows"), [([5, 18, 7, 3], 4, 13), ([17, 128, 64, 20], 18, 37)])
def test_autoencoder_gradient(loss, widths, k, rows):
    model, points, targets = problem(widths, k, rows)

    def value(parameters):
        encoder, decoder, centres = np.split(parameters, np.cumsum([len(model["encoder"]), len(model["decoder"])]))
        latent, centres = forward(widths, encoder, points), centres.reshape(k, -1)
        terms = (
            np.mean((forward(widths[::-1], decoder, latent) - points) ** 2),
            np.sum(targets * np.log(targets / student_t(latent, centres))) / rows,
            np.sum((latent - centres[targets.argmax(1)]) ** 2) / rows,
            -np.mean(SEPARATION_LIMIT * np.tanh(pdist(centres) / SEPARATION_LIMIT)),
        )
        return np.dot(LOSSES[loss], terms)

    gradient = deep.steps(**model, points=points, targets=targets, loss=loss, steps=1, learning_rate=0).gradient
    # Every parameter of the small network, and every 53rd of the full one.
    indices = range(0, len(gradient), 1 if len(gradient) < 1000 else 53)
    np.testing.assert_allclose(gradient[indices], slopes(value, flat(model), indices), rtol=1e-3, atol=1e-6)


def test_q_network_gradient():
    rng, widths, starts = np.random.default_rng(0), [5, 64, 64, 26], [0, 8, 24]
    state, following, reward = rng.normal(size=(9, 5)), rng.normal(size=(9, 5)), rng.normal(size=(9, 1))
    choices = rng.integers(0, [8, 16, 2], (9, 3))
    result = deep.q_learning(transitions=np.hstack([state, choices, reward, following]))
    wanted = reward + 0.98 * np.maximum.reduceat(forward(widths, result.frozen, following), starts, axis=1)

    def value(parameters):
        return np.mean((np.take_along_axis(forward(widths, parameters, state), choices + starts, 1) - wanted) ** 2)

    expected = slopes(value, result.parameters, range(len(result.parameters)))
    np.testing.assert_allclose(result.gradient, expected, rtol=1e-3, atol=1e-6)


def test_targets_are_those_of_dec():
    rng = np.random.default_rng(0)
    latent, centres = rng.normal(size=(50, 6)), rng.normal(size=(4, 6))
    q = student_t(latent, centres)
    sharp = q**2 / q.sum(0)
    ours = deep.sharpen(latent=latent, centres=centres).targets
    np.testing.assert_allclose(ours, sharp / sharp.sum(1, keepdims=True), rtol=1e-4)


@losses
def test_training_steps_match_pytorch(loss):
    torch = pytest.importorskip("torch", reason="PyTorch is not installed; ./run bench deep makes the same check")
    model, points, targets = problem([17, 128, 64, 10], 5, 128)
    twin = TorchTwin(model, loss, 3e-4)
    for _ in range(20):
        twin.step(torch.tensor(points).float(), torch.tensor(targets).float())
    ours = deep.steps(**model, points=points, targets=targets, loss=loss, steps=20, learning_rate=3e-4)
    moved = np.abs(twin.parameters() - flat(model)).max()
    np.testing.assert_allclose(flat(vars(ours)), twin.parameters(), rtol=0, atol=moved / 500)
