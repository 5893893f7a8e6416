#pragma once

namespace segue {

struct StageOptions {
  int batch_size = 128;
  double learning_rate = 3e-4;
  int pretrain_epochs = 60;
  int refine_epochs = 30;
  int update_epochs = 5;
};

enum class SearchMethod { kQNetwork, kRandom };

struct SearchOptions {
  SearchMethod method = SearchMethod::kQNetwork;
  int episodes = 150;
  // The chance of a random action starts at `exploration`, and is multiplied by the decay after each episode.
  double exploration = 0.9;
  double exploration_decay = 0.99;
  double min_exploration = 0.05;
  double discount = 0.98;
};

struct SpectralOptions {
  int neighbours = 10;  // counting the point itself
  // The graph holds a sample of at most this many. Every other point goes with the nearest that it holds.
  int max_points = 2000;
};

struct HybridOptions {
  StageOptions stages;
  SearchOptions search;
  SpectralOptions spectral;
  int k = 0;  // if set, every trial has this many clusters
  // For the fresh autoencoder of each latent size but the first, and for teaching.
  int trial_epochs = 20;
  double trial_learning_rate = 1e-3;
  // Batches for which the encoder is taught the winning clusters, if they are spectral.
  int teaching_steps = 500;
  // Latent scores favour round clusters, so alone they prefer cutting across curved groups to following them. A trial
  // earns this much more for each cluster if all are parted by gaps in the input space. Zero gives the paper's reward.
  double gap_bonus = 2;
  // A trial with a smaller cluster gets the lowest reward.
  double min_share = 0.01;
};

}  // namespace segue
