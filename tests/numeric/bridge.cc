#include "bridge/call.h"
#include "numeric/agreement.h"
#include "numeric/drift.h"
#include "numeric/separation.h"
#include "numeric/summary.h"

namespace segue::bridge {
namespace {

void CallSilhouette(Call& call) {
  const Matrix points = call.Rows("points");
  const Labels labels = call.Vector<int>("labels");
  SilhouetteOptions options;
  call.Option("sample_size", options.sample_size);
  call.Option("seed", options.seed);
  const SilhouetteScore score = call.Timed([&] { return Silhouette(points, labels, options); });
  call.Return("mean", score.mean);
  call.Return("rows", score.rows);
  call.Return("values", score.values);
}

void CallIndices(Call& call) {
  const Matrix points = call.Rows("points");
  const Labels labels = call.Vector<int>("labels");
  call.Return("calinski_harabasz", CalinskiHarabasz(points, labels));
  call.Return("davies_bouldin", DaviesBouldin(points, labels));
}

void CallAgreement(Call& call) {
  const Contingency table = CrossTabulate(call.Vector<int>("before"), call.Vector<int>("after"));
  call.Return("ari", AdjustedRandIndex(table));
  call.Return("med", MinimumErrorDistance(table));
  call.Return("nmed", NormalisedMinimumErrorDistance(table));
}

void CallSummary(Call& call) {
  const auto sorted = call.Vector<double>("sorted");
  call.Return("mean", Mean(sorted));
  call.Return("deviation", StandardDeviation(sorted));
  call.Return("skewness", Skewness(sorted));
  call.Return("quantile", Quantile(sorted, call.Number("share")));
}

void CallDrift(Call& call) {
  const Drift drift = MeasureDrift(call.Vector<double>("reference"), call.Vector<double>("current"));
  call.Return("ks", drift.ks);
  call.Return("wasserstein", drift.wasserstein);
  call.Return("scaled_wasserstein", drift.scaled_wasserstein);
  call.Return("kl", drift.kl);
  call.Return("alarm", drift.alarm);
}

}  // namespace

Functions Exported() {
  return {{"silhouette", CallSilhouette},
          {"indices", CallIndices},
          {"agreement", CallAgreement},
          {"summary", CallSummary},
          {"drift", CallDrift}};
}

}  // namespace segue::bridge
