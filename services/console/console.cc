#include <fmt/format.h>
#include <fmt/ranges.h>

#include "actions/actions.h"
#include "base/json.h"
#include "base/status.h"
#include "common/rpc.h"
#include "console/live_report.h"
#include "explain/service.h"
#include "report/json.h"
#include "report/page.h"
#include "scorer/scoring.h"
#include "scorer/status.h"
#include "segue/v1/event.pb.h"

// The console's page, and the three requests that it makes. None of them changes anything.
namespace segue {
namespace {

using Query = std::map<std::string, std::string>;
using Json = absl::StatusOr<std::string>;

// The Ingest RPC keeps what it refused as a serialised Event, with no offset.
std::string Excerpt(const v1::Reject& reject) {
  constexpr size_t kLongest = 600;
  v1::Event event;
  const std::string record =
      reject.offset() < 0 && event.ParseFromString(reject.value()) ? ToJson(event) : reject.value();
  return PrintableText(std::string_view(record).substr(0, kLongest)) + (record.size() > kLongest ? "..." : "");
}

class Console : public ScorerPart {
 public:
  explicit Console(ScorerContext& context) : context_(context), report_(context.view) {
    const HttpServer::Page page = {
        RenderPage(),
        "text/html; charset=utf-8",
        {{"Content-Security-Policy", ContentSecurityPolicy(true) + "; frame-ancestors 'none'"},
         {"Referrer-Policy", "no-referrer"}}};
    context.http.Serve("/", Role::kRead, [page](const Query&) { return HttpServer::Page(page); });
    ServeJson("/api/overview", Role::kRead, [this](const Query&) { return Overview(); });
    ServeJson("/api/customer", Role::kRead, [this](const Query& query) { return Customer(query); });
    ServeJson("/api/rejects", Role::kAdmin, [this](const Query&) { return Rejects(); });
  }

 private:
  void ServeJson(const std::string& path, Role role, std::function<Json(const Query&)> answer) {
    context_.http.Serve(path, role, [this, answer = std::move(answer)](const Query& query) {
      using Page = absl::StatusOr<HttpServer::Page>;
      if (!context_.view.ready()) return Page(absl::UnavailableError("the scorer is still loading its customers"));
      Json json = answer(query);
      // With a charset the server leaves it uncompressed. Its Brotli would cost far more than the answer did.
      return json.ok() ? Page({*std::move(json), "application/json; charset=utf-8"}) : Page(json.status());
    });
  }

  Json Overview() {
    const auto actions = ActionReport(context_);
    return fmt::format(R"({{"report":{},"status":{},"actions":{}}})", report_.Json(), ToJson(PipelineStatus(context_)),
                       actions.ok() ? ToJson(*actions) : "null");
  }

  Json Customer(const Query& query) const {
    if (!query.contains("id")) return absl::InvalidArgumentError("give a customer's id, as in ?id=c17");
    v1::GetSegmentRequest request;
    request.set_customer_id(query.at("id"));
    request.set_include_features(true);
    v1::GetSegmentResponse segment;
    RETURN_IF_ERROR(AnswerGetSegment(context_, request, segment));
    v1::ExplainRequest why;
    why.set_customer_id(query.at("id"));
    v1::ExplainResponse explanation;
    RETURN_IF_ERROR(AnswerExplain(context_, why, explanation));
    return fmt::format(R"({{"segment":{},"explanation":{}}})", ToJson(segment), ToJson(explanation));
  }

  Json Rejects() const {
    v1::ListRejectsRequest request;
    request.set_limit(50);
    ASSIGN_OR_RETURN(const v1::ListRejectsResponse latest, ReadRejects(context_, request));
    std::vector<std::string> rejects;
    for (const v1::Reject& reject : latest.rejects()) {
      const std::string source = reject.offset() < 0
                                     ? "Ingest"
                                     : fmt::format("{}[{}] at {}", reject.topic(), reject.partition(), reject.offset());
      rejects.push_back(fmt::format(R"({{"rejected_at":"{}","reason":{},"source":{},"record":{}}})",
                                    FormatTime(ToMillis(reject.rejected_at())), JsonString(reject.reason()),
                                    JsonString(source), JsonString(Excerpt(reject))));
    }
    return fmt::format("[{}]", fmt::join(rejects, ","));
  }

  ScorerContext& context_;
  LiveReport report_;
};

const bool kRegistered = RegisterScorerPart<Console>();

}  // namespace
}  // namespace segue
