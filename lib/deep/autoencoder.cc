#include "deep/autoencoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numeric/distance.h"

namespace segue {
namespace {

float SquaredNorm(std::span<const float> x) { return std::inner_product(x.begin(), x.end(), x.begin(), 0.0F); }

void ScaleToSumOfOne(std::span<float> values) {
  const float scale = 1 / std::reduce(values.begin(), values.end());
  for (float& value : values) value *= scale;
}

}  // namespace

Autoencoder NewAutoencoder(size_t inputs, size_t latent, Random& random) {
  return {.encoder = Network({inputs, 128, 64, latent}, random), .decoder = Network({latent, 64, 128, inputs}, random)};
}

Matrix SharpenedAssignments(const Matrix& latent, const Matrix& centres) {
  Matrix shares(latent.rows(), centres.rows());
  std::vector<float> totals(centres.rows());
  for (size_t i = 0; i < latent.rows(); ++i) {
    for (size_t j = 0; j < centres.rows(); ++j) shares(i, j) = 1 / (1 + SquaredDistance(latent.row(i), centres.row(j)));
    ScaleToSumOfOne(shares.row(i));
    for (size_t j = 0; j < centres.rows(); ++j) totals[j] += shares(i, j);
  }
  for (size_t i = 0; i < latent.rows(); ++i) {
    for (size_t j = 0; j < centres.rows(); ++j) shares(i, j) *= shares(i, j) / totals[j];
    ScaleToSumOfOne(shares.row(i));
  }
  return shares;
}

AutoencoderTrainer::AutoencoderTrainer(Autoencoder& model, const LossWeights& weights, size_t max_batch)
    : model_(model),
      weights_(weights),
      encoder_(model.encoder, max_batch),
      decoder_(model.decoder, max_batch),
      batch_(max_batch, model.encoder.inputs()),
      centres_(model.centres.rows(), model.encoder.outputs()),
      centre_gradient_(centres_),
      centre_adam_(centres_),
      transposed_centres_(centres_.cols(), centres_.rows()),
      pulls_(max_batch, centres_.rows()),
      pulled_centres_(max_batch, centres_.cols()) {
  centres_.CopyFrom(model.centres.data());
}

void AutoencoderTrainer::FindGradient(const Matrix& points, const Targets& targets, std::span<const size_t> rows) {
  for (size_t i = 0; i < rows.size(); ++i) std::ranges::copy(points.row(rows[i]), batch_.row(i).begin());
  const PaddedMatrix& latent = encoder_.Forward(batch_, rows.size());
  PassThroughDecoder(latent, rows.size());
  if (centres_.rows() > 0) {
    AddClusterGradient(latent, targets, rows);
    AddSeparationGradient();
  }
  encoder_.Backward();
}

void AutoencoderTrainer::PassThroughDecoder(const PaddedMatrix& latent, size_t rows) {
  PaddedMatrix& latent_gradient = encoder_.output_gradient();
  if (weights_.reconstruction == 0) {
    std::fill_n(latent_gradient.data(), rows * latent_gradient.stride(), 0);
    return;
  }
  const float* decoded = decoder_.Forward(latent, rows).data();
  const float* wanted = batch_.data();
  float* gradient = decoder_.output_gradient().data();
  const float scale = 2 * weights_.reconstruction / (rows * batch_.cols());
  const size_t count = rows * batch_.stride();
  for (size_t i = 0; i < count; ++i) gradient[i] = scale * (decoded[i] - wanted[i]);
  decoder_.Backward(&latent_gradient);
}

// Both terms have the form dL/dz_i = sum_j pull_ij (z_i - c_j), with the opposite on c_j, where
// pull_ij = 2 / n * (kl * (p_ij - q_ij) / (1 + |z_i - c_j|^2) + compactness * [j = a_i]). The sums are matrix products.
void AutoencoderTrainer::AddClusterGradient(const PaddedMatrix& latent, const Targets& targets,
                                            std::span<const size_t> rows) {
  const size_t n = rows.size();
  const size_t k = centres_.rows();
  const size_t width = centres_.cols();
  Transpose(centres_, transposed_centres_);
  Multiply({n, width, k, latent.data(), latent.stride(), 1, transposed_centres_.data(), pulls_.data()});
  std::vector<float> centre_norms(k);
  for (size_t j = 0; j < k; ++j) centre_norms[j] = SquaredNorm(centres_.row(j));

  const float kl = 2 * weights_.kl / n;
  const float compactness = 2 * weights_.compactness / n;
  std::vector<float> centre_pulls(k);
  for (size_t i = 0; i < n; ++i) {
    const std::span<float> pull = pulls_.row(i);  // holds z.c, then the Student-t kernel, then the pull
    const std::span<const float> target = targets.shares.row(rows[i]);
    const float norm = SquaredNorm(latent.row(i));
    for (size_t j = 0; j < k; ++j) pull[j] = 1 / (1 + std::abs(norm + centre_norms[j] - 2 * pull[j]));
    const float to_share = 1 / std::reduce(pull.begin(), pull.end());
    for (size_t j = 0; j < k; ++j) pull[j] *= kl * (target[j] - pull[j] * to_share);
    pull[targets.clusters[rows[i]]] += compactness;
    for (size_t j = 0; j < k; ++j) centre_pulls[j] += pull[j];
  }

  Multiply({n, k, width, pulls_.data(), pulls_.stride(), 1, centres_.data(), pulled_centres_.data()});
  for (size_t i = 0; i < n; ++i) {
    const float total = std::reduce(pulls_.row(i).begin(), pulls_.row(i).end());
    const std::span<float> gradient = encoder_.output_gradient().row(i);
    for (size_t c = 0; c < width; ++c) gradient[c] += total * latent(i, c) - pulled_centres_(i, c);
  }
  Multiply({k, n, width, pulls_.data(), 1, pulls_.stride(), latent.data(), centre_gradient_.data()});
  for (size_t j = 0; j < k; ++j) {
    for (size_t c = 0; c < width; ++c)
      centre_gradient_(j, c) = centre_pulls[j] * centres_(j, c) - centre_gradient_(j, c);
  }
}

void AutoencoderTrainer::AddSeparationGradient() {
  const size_t k = centres_.rows();
  const float pairs = 0.5F * k * (k - 1);
  for (size_t a = 0; a < k; ++a) {
    for (size_t b = 0; b < a; ++b) {
      const float distance = std::sqrt(SquaredDistance(centres_.row(a), centres_.row(b)));
      if (distance == 0) continue;
      const float level = std::tanh(distance / kSeparationLimit);
      const float push = weights_.separation * (1 - level * level) / (pairs * distance);
      for (size_t c = 0; c < centres_.cols(); ++c) {
        const float along = push * (centres_(a, c) - centres_(b, c));
        centre_gradient_(a, c) -= along;
        centre_gradient_(b, c) += along;
      }
    }
  }
}

void AutoencoderTrainer::Step(float learning_rate) {
  encoder_.Step(learning_rate);
  if (weights_.reconstruction != 0) decoder_.Step(learning_rate);
  centre_adam_.Step(centre_gradient_, learning_rate, centres_);
  for (size_t j = 0; j < centres_.rows(); ++j) std::ranges::copy(centres_.row(j), model_.centres.row(j).begin());
}

std::vector<float> AutoencoderTrainer::Gradient() const {
  std::vector<float> gradient = encoder_.Gradient();
  std::ranges::copy(decoder_.Gradient(), std::back_inserter(gradient));
  centre_gradient_.AppendTo(gradient);
  return gradient;
}

}  // namespace segue
