#include <iostream>

#include "base/json.h"
#include "cli/connection.h"
#include "cli/output.h"
#include "segue/v1/explain.grpc.pb.h"

namespace segue {
namespace {

class ExplainCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Add("CUSTOMER", customer_, "The customer's id");
    flags.Add("--json", json_, "Print the whole answer as JSON");
    connection_.Declare(flags);
  }

  absl::Status Run() override {
    v1::ExplainRequest request;
    request.set_customer_id(customer_);
    ASSIGN_OR_RETURN(const v1::ExplainResponse answer,
                     connection_.Call<v1::Explain>(&v1::Explain::Stub::Explain, request));
    if (json_) std::cout << ToJson(answer) << '\n';
    if (answer.standing() == v1::STANDING_UNKNOWN_CUSTOMER)
      return absl::NotFoundError("unknown customer " + PrintableText(customer_));
    if (json_) return absl::OkStatus();

    std::cout << PrintableText(answer.sentence()) << '\n';
    std::vector<std::vector<std::string>> rules = {{"id", "segment", "meets rule", "rule"}};
    for (const v1::SegmentMatch* match : {&answer.segment(), &answer.runner_up()}) {
      if (match->rule().empty()) continue;
      rules.push_back({std::to_string(match->segment_id()), match->segment_name(), match->meets_rule() ? "yes" : "no",
                       match->rule()});
    }
    if (rules.size() > 1) std::cout << '\n' << FormatTable(rules);
    return absl::OkStatus();
  }

 private:
  std::string customer_;
  bool json_ = false;
  Connection connection_;
};

const bool kRegistered = RegisterCommand<ExplainCommand>(
    "explain", CommandGroup::kCustomers, "Say why a customer is in their segment, and which is next nearest");

}  // namespace
}  // namespace segue
