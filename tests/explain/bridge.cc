#include "bridge/call.h"
#include "explain/forest.h"
#include "explain/pca.h"

namespace segue::bridge {
namespace {

void CallForest(Call& call) {
  const Matrix points = call.Rows("points");
  const Labels labels = call.Vector<int>("labels");
  const Forest forest = call.Timed([&] { return Forest(points, labels, call.Number("trees"), 0); });
  call.Return("importances", forest.importances());
  call.Return("predicted", forest.Predict(call.Rows("held_out")));
}

void CallPca(Call& call) {
  const Projection projection = ProjectOnPrincipalAxes(call.Rows("points"), call.Number("axes"));
  call.Return("axes", projection.axes);
  call.Return("variance_shares", projection.variance_shares);
  call.Return("coordinates", projection.coordinates);
}

}  // namespace

Functions Exported() { return {{"forest", CallForest}, {"pca", CallPca}}; }

}  // namespace segue::bridge
