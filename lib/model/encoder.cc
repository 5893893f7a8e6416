#include "model/encoder.h"

#include <optional>
#include <vector>

#include "base/status.h"
#include "segue/v1/encoder.pb.h"

namespace segue {
namespace {

absl::StatusOr<Network> ReadNetwork(const std::vector<size_t>& widths,
                                    const google::protobuf::RepeatedField<float>& parameters) {
  std::optional<Network> network = Network::FromParameters(widths, {parameters.data(), size_t(parameters.size())});
  if (!network)
    return absl::InvalidArgumentError("the encoder's parameters are not finite, or do not match its layers");
  return *std::move(network);
}

}  // namespace

absl::StatusOr<Encoder> Encoder::FromProto(const v1::Encoder& proto) {
  ASSIGN_OR_RETURN(Network network, ReadNetwork({proto.widths().begin(), proto.widths().end()}, proto.parameters()));
  if (network.outputs() > kMaxOutputs) return absl::InvalidArgumentError("the encoder has too many outputs");
  return Encoder(std::move(network));
}

v1::Encoder AutoencoderToProto(const Autoencoder& model) {
  v1::Encoder proto;
  for (const size_t width : model.encoder.Widths()) proto.add_widths(width);
  for (const float value : model.encoder.Parameters()) proto.add_parameters(value);
  for (const float value : model.decoder.Parameters()) proto.add_decoder_parameters(value);
  return proto;
}

absl::StatusOr<Autoencoder> AutoencoderFromProto(const v1::Encoder& proto) {
  Autoencoder model;
  const std::vector<size_t> widths(proto.widths().begin(), proto.widths().end());
  ASSIGN_OR_RETURN(model.encoder, ReadNetwork(widths, proto.parameters()));
  ASSIGN_OR_RETURN(model.decoder, ReadNetwork({widths.rbegin(), widths.rend()}, proto.decoder_parameters()));
  return model;
}

}  // namespace segue
