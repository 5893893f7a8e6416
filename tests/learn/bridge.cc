#include "bridge/call.h"
#include "learn/birch.h"
#include "learn/kmeans.h"
#include "learn/minibatch.h"
#include "learn/ward.h"

namespace segue::bridge {
namespace {

void ReturnFit(Call& call, const Clustering& fit) {
  call.Return("centres", fit.centres);
  call.Return("sizes", fit.sizes);
  call.Return("labels", fit.labels);
  call.Return("inertia", fit.inertia);
}

template <typename Options>
Options SeededOptions(const Call& call) {
  Options options;
  call.Option("k", options.k);
  call.Option("restarts", options.restarts);
  call.Option("seed", options.seed);
  return options;
}

void CallKMeans(Call& call) {
  const Matrix points = call.Rows("points");
  const auto weights = call.Has("weights") ? call.Vector<float>("weights") : std::vector<float>();
  auto options = SeededOptions<KMeansOptions>(call);
  call.Option("tolerance", options.tolerance);
  if (call.Has("centres")) return ReturnFit(call, RefineKMeans(points, call.Rows("centres"), options, weights));
  ReturnFit(call, call.Timed([&] { return FitKMeans(points, options, weights); }));
}

void CallMiniBatch(Call& call) {
  const Matrix points = call.Rows("points");
  const auto options = SeededOptions<MiniBatchOptions>(call);
  if (call.Has("centres")) {
    return ReturnFit(call, PartialFitMiniBatch(points, call.Rows("centres"), call.Vector<double>("counts"), options));
  }
  ReturnFit(call, call.Timed([&] { return FitMiniBatch(points, options); }));
}

void CallBirch(Call& call) {
  const Matrix points = call.Rows("points");
  BirchOptions options;
  call.Option("k", options.k);
  call.Option("threshold", options.threshold);
  call.Option("max_subclusters", options.max_subclusters);
  const BirchClustering fit = call.Timed([&] { return FitBirch(points, options); });
  ReturnFit(call, fit);
  call.Return("subclusters", fit.subclusters.centres);
}

void CallWard(Call& call) {
  call.Return("labels", JoinByWard(call.Rows("points"), call.Vector<double>("weights"), call.Number("k")).labels);
}

}  // namespace

Functions Exported() {
  return {{"kmeans", CallKMeans}, {"minibatch", CallMiniBatch}, {"birch", CallBirch}, {"ward", CallWard}};
}

}  // namespace segue::bridge
