#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/random.h"
#include "deep/network.h"
#include "numeric/matrix.h"

namespace segue {

// A point belongs to the centre nearest to its encoding.
struct Autoencoder {
  Network encoder;
  Network decoder;
  Matrix centres;  // in the latent space; none before clustering
};

// inputs-128-64-latent and back, untrained.
Autoencoder NewAutoencoder(size_t inputs, size_t latent, Random& random);

// For a batch with encodings z, centres c and target assignments p, the loss is
//
//     reconstruction * mean over rows and columns of (decoded - input)^2
//   + kl             * mean over rows of sum_j p_j log(p_j / q_j),  q_j proportional to 1 / (1 + |z - c_j|^2)
//   + compactness    * mean over rows of |z - c_a|^2,               a the row's cluster
//   - separation     * mean over pairs of L tanh(|c_i - c_j| / L),  L = kSeparationLimit.
//
// The last term is subtracted because the centres are to be pushed apart, and levels off so that they cannot run away.
struct LossWeights {
  float reconstruction = 0;
  float kl = 0;
  float compactness = 0;
  float separation = 0;
};
inline constexpr float kSeparationLimit = 10;

inline constexpr LossWeights kReconstructionLoss = {.reconstruction = 1};
inline constexpr LossWeights kDecLoss = {.kl = 1};
inline constexpr LossWeights kIdecLoss = {.reconstruction = 1, .kl = 0.1};
inline constexpr LossWeights kHybridLoss = {.reconstruction = 1, .kl = 0.3, .compactness = 0.15, .separation = 0.08};

// DEC's targets: each row's q squared, divided by its cluster's total q, and scaled to sum to one.
Matrix SharpenedAssignments(const Matrix& latent, const Matrix& centres);

// A row and an entry for each point; empty while there are no centres.
struct Targets {
  Matrix shares;  // p
  Labels clusters;
};

// Adam on the weights and the centres together. The model must outlive the trainer.
class AutoencoderTrainer {
 public:
  AutoencoderTrainer(Autoencoder& model, const LossWeights& weights, size_t max_batch);

  // Of the loss on the given rows.
  void FindGradient(const Matrix& points, const Targets& targets, std::span<const size_t> rows);
  void Step(float learning_rate);

  // The encoder's, the decoder's, then the centres'.
  std::vector<float> Gradient() const;

 private:
  void PassThroughDecoder(const PaddedMatrix& latent, size_t rows);
  void AddClusterGradient(const PaddedMatrix& latent, const Targets& targets, std::span<const size_t> rows);
  void AddSeparationGradient();

  Autoencoder& model_;
  const LossWeights weights_;
  Backpropagation encoder_;
  Backpropagation decoder_;
  PaddedMatrix batch_;
  PaddedMatrix centres_;
  PaddedMatrix centre_gradient_;
  Adam centre_adam_;

  PaddedMatrix transposed_centres_;
  PaddedMatrix pulls_;           // rows x centres
  PaddedMatrix pulled_centres_;  // rows x latent
};

}  // namespace segue
