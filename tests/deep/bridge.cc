#include <algorithm>
#include <array>
#include <numeric>

#include "bridge/call.h"
#include "deep/graph.h"
#include "deep/hybrid.h"
#include "deep/q_network.h"
#include "numeric/distance.h"

namespace segue::bridge {
namespace {

uint64_t Seed(const Call& call) { return call.Has("seed") ? call.Number("seed") : 0; }

LossWeights Loss(const Call& call) {
  const std::map<std::string, LossWeights> presets = {
      {"reconstruction", kReconstructionLoss}, {"dec", kDecLoss}, {"idec", kIdecLoss}, {"hybrid", kHybridLoss}};
  return presets.at(call.Text("loss"));
}

HybridOptions Options(const Call& call) {
  HybridOptions options;
  call.Option("refine_epochs", options.stages.refine_epochs);
  call.Option("episodes", options.search.episodes);
  call.Option("gap_bonus", options.gap_bonus);
  call.Option("max_points", options.spectral.max_points);
  return options;
}

Autoencoder ModelOf(const Call& call) {
  auto widths = call.Vector<size_t>("widths");
  Autoencoder model{.encoder = Network::FromParameters(widths, call.Vector<float>("encoder")).value()};
  std::ranges::reverse(widths);
  model.decoder = Network::FromParameters(widths, call.Vector<float>("decoder")).value();
  if (call.Has("centres")) model.centres = call.Rows("centres");
  return model;
}

void ReturnModel(Call& call, const Autoencoder& model) {
  call.Return("widths", model.encoder.Widths());
  call.Return("encoder", model.encoder.Parameters());
  call.Return("decoder", model.decoder.Parameters());
  call.Return("centres", model.centres);
}

void ReturnEpisodes(Call& call, const std::string& name, const std::vector<Episode>& episodes) {
  BasicMatrix<double> table;
  for (const auto& [tried, reward] : episodes) {
    table.AppendRow(std::array{1.0 * tried.k, 1.0 * tried.latent, 1.0 * tried.spectral, reward});
  }
  call.Return(name, table);
}

// Steps with all the points as the batch. The gradient is that of the last.
void CallSteps(Call& call) {
  Autoencoder model = ModelOf(call);
  const Matrix points = call.Rows("points");
  Targets targets{call.Rows("targets")};
  for (size_t row = 0; row < points.rows(); ++row) {
    const std::span<float> shares = targets.shares.row(row);
    targets.clusters.push_back(std::ranges::max_element(shares) - shares.begin());
  }
  std::vector<size_t> rows(points.rows());
  std::iota(rows.begin(), rows.end(), 0);
  AutoencoderTrainer trainer(model, Loss(call), rows.size());
  for (int step = 0; step < call.Number("steps"); ++step) {
    trainer.FindGradient(points, targets, rows);
    trainer.Step(call.Number("learning_rate"));
  }
  call.Return("gradient", trainer.Gradient());
  ReturnModel(call, model);
}

// Each row of `transitions` is a state, three choices, a reward and the next state.
void CallQLearning(Call& call) {
  const Matrix table = call.Rows("transitions");
  std::vector<QNetwork::Transition> batch(table.rows());
  for (size_t i = 0; i < batch.size(); ++i) {
    std::copy_n(table.row(i).begin(), 5, batch[i].state.begin());
    std::copy_n(table.row(i).begin() + 5, 3, batch[i].choices.begin());
    batch[i].reward = table(i, 8);
    std::copy_n(table.row(i).begin() + 9, 5, batch[i].next.begin());
  }
  Random random(Seed(call));
  QNetwork network({8, 16, 2}, 0.98, random);
  call.Return("frozen", network.network().Parameters());
  network.Learn(batch, 0.01);
  call.Return("parameters", network.network().Parameters());
  network.Learn(batch, 0.01);
  call.Return("gradient", network.Gradient());
}

void CallPretrain(Call& call) {
  const Matrix points = call.Rows("points");
  Random random(Seed(call));
  ReturnModel(call,
              call.Timed([&] { return Pretrain(points, call.Number("latent"), call.Number("epochs"), {}, random); }));
}

void CallRefine(Call& call) {
  const Matrix points = call.Rows("points");
  Autoencoder model = ModelOf(call);
  Random random(Seed(call));
  ReturnModel(call, call.Timed([&] {
    Refine(model, points, Loss(call), call.Number("epochs"), {}, random);
    return model;
  }));
}

void CallFineTune(Call& call) {
  const Matrix points = call.Rows("points");
  Autoencoder model = ModelOf(call);
  ReturnModel(call, call.Timed([&] {
    FineTune(model, points, kHybridLoss, {}, Seed(call));
    return model;
  }));
}

void CallFit(Call& call) {
  ReturnModel(call, FitDeepClustering(call.Rows("points"), call.Number("k"), call.Number("latent"), Loss(call),
                                      Options(call).stages, Seed(call)));
}

// With `compare`, also runs random search, which reuses the trials that the two have in common.
void CallHybrid(Call& call) {
  const Matrix points = call.Rows("points");
  HybridTrials trials(points, Options(call), Seed(call));
  ReturnModel(call, call.Timed([&] {
    const std::vector<Episode> episodes = trials.Search(SearchMethod::kQNetwork);
    ReturnEpisodes(call, "episodes", episodes);
    return trials.Finish(BestEpisode(episodes).configuration);
  }));
  if (call.Has("compare")) ReturnEpisodes(call, "random_episodes", trials.Search(SearchMethod::kRandom));
}

void CallConfigured(Call& call) {
  const Matrix points = call.Rows("points");
  Configuration configuration;
  call.Option("k", configuration.k);
  call.Option("latent", configuration.latent);
  call.Option("spectral", configuration.spectral);
  HybridTrials trials(points, Options(call), Seed(call));
  call.Return("reward", trials.Try(configuration).reward);
  ReturnModel(call, trials.Finish(configuration));
}

void CallAssign(Call& call) {
  const Autoencoder model = ModelOf(call);
  const Matrix points = call.Rows("points");
  Matrix latent;
  call.Return("labels", call.Timed([&] {
    latent = model.encoder.Apply(points);
    return AssignNearest(latent, model.centres).labels;
  }));
  call.Return("latent", latent);
}

void CallSharpen(Call& call) {
  call.Return("targets", SharpenedAssignments(call.Rows("latent"), call.Rows("centres")));
}

void CallSpectral(Call& call) {
  const Matrix points = call.Rows("points");
  const int k = call.Number("k");
  call.Return("labels", call.Timed([&] {
    return SpectralEmbedding(points, k, Options(call).spectral, Seed(call)).Cluster(k, Seed(call));
  }));
}

void CallGraph(Call& call) {
  const Matrix points = call.Rows("points");
  const Neighbours neighbours = call.Timed([&] { return NearestNeighbours(points, 10); });
  call.Return("neighbours", neighbours);
  call.Return("vectors", RandomWalkEigenvectors(neighbours, call.Number("count")));
}

}  // namespace

Functions Exported() {
  return {{"steps", CallSteps},     {"q_learning", CallQLearning},  {"pretrain", CallPretrain},
          {"refine", CallRefine},   {"fine_tune", CallFineTune},    {"fit", CallFit},
          {"hybrid", CallHybrid},   {"configured", CallConfigured}, {"assign", CallAssign},
          {"sharpen", CallSharpen}, {"spectral", CallSpectral},     {"graph", CallGraph}};
}

}  // namespace segue::bridge
