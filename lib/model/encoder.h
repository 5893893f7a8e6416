#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <span>
#include <utility>

#include "deep/autoencoder.h"
#include "deep/network.h"

namespace segue {
namespace v1 {
class Encoder;
}

// The half of a model's autoencoder that scoring needs. Immutable and thread-safe.
class Encoder {
 public:
  static constexpr size_t kMaxOutputs = 32;

  static absl::StatusOr<Encoder> FromProto(const v1::Encoder& proto);

  size_t inputs() const { return network_.inputs(); }
  size_t outputs() const { return network_.outputs(); }
  // Does not allocate. `input` and `output` may overlap.
  void Encode(std::span<const float> input, std::span<float> output) const { network_.Apply(input, output); }

 private:
  explicit Encoder(Network network) : network_(std::move(network)) {}

  Network network_;
};

// Both halves, for fine-tuning. The centres are stored elsewhere.
v1::Encoder AutoencoderToProto(const Autoencoder& model);
absl::StatusOr<Autoencoder> AutoencoderFromProto(const v1::Encoder& proto);

}  // namespace segue
