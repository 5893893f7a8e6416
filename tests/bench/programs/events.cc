// Writes a generated shop's history as records.

#include <absl/flags/flag.h>
#include <absl/flags/parse.h>

#include <functional>
#include <map>

#include "bench/programs/records.h"
#include "segue/v1/ingestion.pb.h"
#include "store/event_pack.h"
#include "synth/generator.h"

ABSL_FLAG(std::string, format, "json", "json or protobuf for one event a record; ingest or packs for Ingest requests");
ABSL_FLAG(int, customers, 10'000, "");
ABSL_FLAG(double, orders, 10, "A customer's mean number");
ABSL_FLAG(int, lines, 1, "The most in an order");
ABSL_FLAG(int, days_ago, 0, "When the history ends");
ABSL_FLAG(bool, skewed, false, "A few customers place most of the orders");
ABSL_FLAG(int, repeat_every, 0, "Write every n-th event twice");
ABSL_FLAG(int, live_round, 0, "Above zero, the events happen now, and share no ids with those of another round");

namespace segue::bench {
namespace {

constexpr int kEventsInRequest = 1000;

void Fill(const SynthEvent& event, v1::Event& message) {
  const SynthIds ids(event);
  message.set_customer_id(std::string(ids.customer_id()));
  message.mutable_time()->set_seconds(event.time / kSecond);
  message.set_kind(std::string(SynthKindName(event)));
  message.set_order_id(std::string(ids.order_id()));
  message.set_event_id(std::string(ids.event_id()));
  message.set_category(std::string(*event.category));
  message.set_amount(ToUnits(event.amount));
}

class Output {
 public:
  void Json(const SynthEvent& event) {
    text_.clear();
    AppendJson(event, text_);
    WriteRecord(text_);
  }
  void Protobuf(const SynthEvent& event) {
    Fill(event, message_);
    WriteRecord(message_.SerializeAsString());
  }
  void Ingest(const SynthEvent& event) {
    Fill(event, *request_.add_events());
    if (request_.events_size() == kEventsInRequest) Flush();
  }
  void Packs(const SynthEvent& event) {
    packer_.Add(ToEvent(event, SynthIds(event)));
    if (packer_.full()) Flush();
  }
  void Flush() {
    if (!packer_.empty()) request_.add_packs(packer_.Take());
    if (request_.ByteSizeLong() > 0) WriteRecord(request_.SerializeAsString());
    request_.Clear();
  }

 private:
  std::string text_;
  v1::Event message_;
  v1::IngestRequest request_;
  EventPacker packer_;
};

void Run() {
  const std::map<std::string, void (Output::*)(const SynthEvent&)> formats = {
      {"json", &Output::Json}, {"protobuf", &Output::Protobuf}, {"ingest", &Output::Ingest}, {"packs", &Output::Packs}};
  const auto write = formats.at(absl::GetFlag(FLAGS_format));
  const int repeat_every = absl::GetFlag(FLAGS_repeat_every);
  const int live_round = absl::GetFlag(FLAGS_live_round);
  SynthOptions options{.customers = absl::GetFlag(FLAGS_customers),
                       .seed = live_round,
                       .visits = absl::GetFlag(FLAGS_orders),
                       .max_lines = absl::GetFlag(FLAGS_lines),
                       .skewed = absl::GetFlag(FLAGS_skewed)};
  options.start = WallTime() - (options.days + absl::GetFlag(FLAGS_days_ago)) * kDay;
  Output output;
  int64_t count = 0;
  for (Generator generator(options); !generator.done();) {
    const Timestamp now = FloorTo(WallTime(), kSecond);
    for (SynthEvent event : generator.NextDay()) {
      if (live_round > 0) event.time = now;
      event.visit += live_round * 1'000'000;
      std::invoke(write, output, event);
      if (repeat_every > 0 && ++count % repeat_every == 0) std::invoke(write, output, event);
    }
  }
  output.Flush();
}

}  // namespace
}  // namespace segue::bench

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  segue::bench::Run();
}
