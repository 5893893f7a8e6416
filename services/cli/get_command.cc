#include <fmt/format.h>
#include <fmt/ranges.h>

#include <iostream>

#include "base/json.h"
#include "cli/connection.h"
#include "common/rpc.h"
#include "features/features.h"
#include "segue/v1/scoring.grpc.pb.h"

namespace segue {
namespace {

class GetCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("CUSTOMER", customer_, "The customer's id");
    connection_.Declare(flags);
  }

  absl::Status Run() override {
    v1::GetSegmentRequest request;
    request.set_customer_id(customer_);
    request.set_include_features(true);
    ASSIGN_OR_RETURN(const v1::GetSegmentResponse answer,
                     connection_.Call<v1::Scoring>(&v1::Scoring::Stub::GetSegment, request));
    // Written out because protobuf's JSON would quote the version, and give 0 where there is no segment.
    std::vector<std::string> features;
    for (const std::string_view name : kFeatureNames) {
      const auto found = answer.features().find(std::string(name));
      if (found != answer.features().end()) features.push_back(fmt::format("\"{}\": {}", name, found->second));
    }
    const bool segmented = answer.standing() == v1::STANDING_SEGMENTED;
    const bool known = answer.standing() != v1::STANDING_UNKNOWN_CUSTOMER;
    std::cout << fmt::format(
        R"({{"customer_id": {}, "standing": "{}", "segment_id": {}, "segment_name": {}, "rfm_label": {}, )"
        R"("model_version": {}, "as_of": {}, "staleness_ms": {}, "features": {{{}}}}})"
        "\n",
        JsonString(answer.customer_id()),
        segmented ? "segmented"
        : known   ? "no_model_yet"
                  : "unknown_customer",
        segmented ? std::to_string(answer.segment_id()) : "null",
        segmented ? JsonString(answer.segment_name()) : "null", known ? JsonString(answer.rfm_label()) : "null",
        answer.model_version(), answer.has_as_of() ? JsonString(FormatTime(ToMillis(answer.as_of()))) : "null",
        answer.staleness_ms(), fmt::join(features, ", "));
    return known ? absl::OkStatus() : absl::NotFoundError("unknown customer " + PrintableText(customer_));
  }

 private:
  std::string customer_;
  Connection connection_;
};

const bool kRegistered =
    RegisterCommand<GetCommand>("get", CommandGroup::kCustomers, "Print a customer's segment and features as JSON");

}  // namespace
}  // namespace segue
