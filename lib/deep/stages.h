#pragma once

#include <cstddef>
#include <cstdint>

#include "base/random.h"
#include "deep/autoencoder.h"
#include "deep/options.h"
#include "numeric/matrix.h"

// The stages of deep clustering. Each takes at least one point, with finite, standardised values.
namespace segue {

// A new autoencoder, trained only to reconstruct the points.
Autoencoder Pretrain(const Matrix& points, size_t latent, int epochs, const StageOptions& options, Random& random);

// The mean of each label's points.
Matrix CentresOf(const Matrix& points, const Labels& labels);

// Trains the encoder for `steps` batches to take each point to the model's centre for its label. This is what
// lets clusters of any shape, such as spectral ones, take new points by their nearest centre.
void Teach(Autoencoder& model, const Matrix& points, const Labels& labels, int steps, const StageOptions& options,
           Random& random);

// Self-training: each epoch's targets are the model's own assignments, sharpened.
void Refine(Autoencoder& model, const Matrix& points, const LossWeights& weights, int epochs,
            const StageOptions& options, Random& random);

// Pretrains, starts from k-means in the latent space, and refines: DEC or IDEC, according to the weights.
Autoencoder FitDeepClustering(const Matrix& points, int k, size_t latent, const LossWeights& weights,
                              const StageOptions& options, uint64_t seed);

// The incremental update on new points: refines briefly, then moves the centres by mini-batch k-means. The centres
// keep their order.
void FineTune(Autoencoder& model, const Matrix& points, const LossWeights& weights, const StageOptions& options,
              uint64_t seed);

}  // namespace segue
