#include "deep/stages.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "learn/kmeans.h"
#include "learn/minibatch.h"
#include "numeric/distance.h"
#include "numeric/rows.h"

namespace segue {
namespace {

// Deals out row numbers in batches, shuffling before each pass.
class Batches {
 public:
  Batches(size_t rows, size_t batch_size, Random& random) : order_(rows), batch_size_(batch_size), random_(random) {
    std::iota(order_.begin(), order_.end(), 0);
  }

  int per_epoch() const { return (order_.size() + batch_size_ - 1) / batch_size_; }

  // A pass is cut evenly, so that no step rests on a few stray rows.
  std::span<const size_t> Next() {
    const size_t batch = dealt_++ % per_epoch();
    if (batch == 0) random_.Shuffle(order_);
    return {order_.data() + order_.size() * batch / per_epoch(),
            order_.data() + order_.size() * (batch + 1) / per_epoch()};
  }

 private:
  std::vector<size_t> order_;
  size_t batch_size_;
  size_t dealt_ = 0;
  Random& random_;
};

// One run of Adam over the points.
class Optimiser {
 public:
  Optimiser(Autoencoder& model, const Matrix& points, const LossWeights& weights, const StageOptions& options,
            Random& random)
      : points_(points),
        learning_rate_(options.learning_rate),
        trainer_(model, weights, options.batch_size),
        batches_(points.rows(), options.batch_size, random) {}

  int steps_per_epoch() const { return batches_.per_epoch(); }

  void Train(const Targets& targets, int steps) {
    for (int step = 0; step < steps; ++step) {
      trainer_.FindGradient(points_, targets, batches_.Next());
      trainer_.Step(learning_rate_);
    }
  }

 private:
  const Matrix& points_;
  float learning_rate_;
  AutoencoderTrainer trainer_;
  Batches batches_;
};

// Clusters that curl round each other have nearly the same mean. Moves centres until they are about `gap` apart.
void PushApart(Matrix& centres, float gap, Random& random) {
  for (size_t a = 0; a < centres.rows(); ++a) {
    for (size_t b = 0; b < a; ++b) {
      const float distance = std::sqrt(SquaredDistance(centres.row(a), centres.row(b)));
      const float push = std::max(gap - distance, 0.0F) / 2 / std::sqrt(centres.cols());
      for (size_t c = 0; c < centres.cols(); ++c) {
        const float along = push * random.Normal();
        centres(a, c) += along;
        centres(b, c) -= along;
      }
    }
  }
}

}  // namespace

Autoencoder Pretrain(const Matrix& points, size_t latent, int epochs, const StageOptions& options, Random& random) {
  Autoencoder model = NewAutoencoder(points.cols(), latent, random);
  Optimiser optimiser(model, points, kReconstructionLoss, options, random);
  optimiser.Train({}, epochs * optimiser.steps_per_epoch());
  return model;
}

Matrix CentresOf(const Matrix& points, const Labels& labels) {
  const BasicMatrix<double> means = MeansByLabel(points, labels).means;
  Matrix centres(means.rows(), means.cols());
  std::copy_n(means.data(), means.size(), centres.data());
  return centres;
}

void Teach(Autoencoder& model, const Matrix& points, const Labels& labels, int steps, const StageOptions& options,
           Random& random) {
  const Matrix latent = model.encoder.Apply(points);
  Targets targets{Matrix(points.rows(), model.centres.rows()), labels};
  double scatter = 0;
  for (size_t row = 0; row < points.rows(); ++row) {
    targets.shares(row, labels[row]) = 1;
    scatter += SquaredDistance(latent.row(row), model.centres.row(labels[row]));
  }
  PushApart(model.centres, 2 * std::sqrt(scatter / points.rows()), random);
  Optimiser(model, points, kHybridLoss, options, random).Train(targets, steps);
}

void Refine(Autoencoder& model, const Matrix& points, const LossWeights& weights, int epochs,
            const StageOptions& options, Random& random) {
  Optimiser optimiser(model, points, weights, options, random);
  for (int epoch = 0; epoch < epochs; ++epoch) {
    const Matrix latent = model.encoder.Apply(points);
    optimiser.Train({SharpenedAssignments(latent, model.centres), AssignNearest(latent, model.centres).labels},
                    optimiser.steps_per_epoch());
  }
}

Autoencoder FitDeepClustering(const Matrix& points, int k, size_t latent, const LossWeights& weights,
                              const StageOptions& options, uint64_t seed) {
  Random random(seed);
  Autoencoder model = Pretrain(points, latent, options.pretrain_epochs, options, random);
  model.centres = FitKMeans(model.encoder.Apply(points), {.k = k, .restarts = 10, .seed = random()}).centres;
  Refine(model, points, weights, options.refine_epochs, options, random);
  return model;
}

void FineTune(Autoencoder& model, const Matrix& points, const LossWeights& weights, const StageOptions& options,
              uint64_t seed) {
  Random random(seed);
  Refine(model, points, weights, options.update_epochs, options, random);

  // The past weighs as much as the new points, however long it was, so the centres never freeze.
  std::vector<double> counts(model.centres.rows(), static_cast<double>(points.rows()) / model.centres.rows());
  const Matrix latent = model.encoder.Apply(points);
  Batches batches(points.rows(), 256, random);
  for (int batch = 0; batch < batches.per_epoch(); ++batch) {
    Clustering moved = PartialFitMiniBatch(SelectRows(latent, batches.Next()), model.centres, counts, {});
    model.centres = std::move(moved.centres);
    counts = std::move(moved.sizes);
  }
}

}  // namespace segue
