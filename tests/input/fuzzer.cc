// Feeds libFuzzer's input to the file reader and the record decoder. The first byte picks the settings.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ranges>

#include "input/event_file.h"
#include "input/file_reader.h"
#include "input/recognition.h"
#include "input/record_decoder.h"

namespace segue::input {
namespace {

void Require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

void CheckEvents(const std::vector<Event>& events) {
  for (const Event& event : events) {
    const std::string_view id = event.customer_id;
    Require(!id.empty() && id.size() <= kMaxCustomerIdBytes && IsUtf8(id), "ids are short UTF-8");
    Require(event.time >= kEarliestTime && event.time < kLatestTime, "times are in range");
    Require(event.amount >= 0 && event.amount <= kMaxMoney, "amounts are in range");
    Require(event.revision == 0 || (event.revision > 0 && event.id != 0), "a row that changes has an id");
  }
}

void CheckRecord(std::string_view value, const InputOptions& options, const Calendar& calendar) {
  RecordDecoder decoder = *RecordDecoder::Create(options, calendar);
  std::vector<Event> events;
  const absl::Status status = decoder.Decode("orders", "key", value, events);
  const std::string reason(status.message());
  CheckEvents(events);
  Require(status.ok() || events.empty(), "a reject gives no event");
  Require(status.ok() || (IsUtf8(reason) && reason[reason.find_first_not_of("abcdefghijklmnopqrstuvwxyz_")] == ':'),
          "a reason is text that starts with a code");
}

void CheckTemplate(std::string_view lines) {
  JsonReader used;
  for (const auto& range : std::views::split(lines, '\n')) {
    const std::string_view line(range.begin(), range.end());
    JsonReader fresh;
    const absl::Status status = fresh.Read("key", line);
    Require(used.Read("key", line) == status, "earlier records do not change the verdict");
    Require(!status.ok() || (used.shape() == fresh.shape() && used.cells() == fresh.cells()),
            "earlier records do not change the cells");
  }
}

void CheckFile(std::string_view text, const InputOptions& options, const Calendar& calendar) {
  static const int file = memfd_create("events", 0);
  Require(ftruncate(file, 0) == 0 && pwrite(file, text.data(), text.size(), 0) == std::ssize(text),
          "the file is written");
  const auto files = ReadEventFiles({"/proc/self/fd/" + std::to_string(file)}, options, calendar);
  Require(IsUtf8(files.ok() ? Summary(*files) : std::string(files.status().message())), "messages are UTF-8");
  if (files.ok()) CheckEvents(files->events);
}

// Works on the heap with the least padding, where the sanitizer sees any read beyond it.
void CheckChunks(std::string_view text, const InputOptions& options, const Calendar& calendar) {
  std::vector<char> padded(text.size() + 8, '"');
  std::ranges::copy(text, padded.begin());
  FileContext file{.options = options, .calendar = calendar, .text = {padded.data(), text.size()}};
  const absl::StatusOr<Layout> layout = FindLayout(file.text, file.rules);
  if (!layout.ok()) return;
  file.layout = *layout;
  const absl::StatusOr<Mapping> mapping = RecogniseColumns(layout->columns, file.rules, "events.csv");
  if (!mapping.ok() && !layout->is_json_lines) return;
  file.mapping = mapping.value_or(Mapping{});
  EventFiles whole{.currency = options.currency, .reports = {{}}};
  EventFiles pieces{.currency = options.currency, .reports = {{}}};
  const bool ok = ReadRows(file, whole).ok();
  Require(ok == ReadRows(file, pieces, text.size() / 3).ok(), "chunks do not change the verdict");
  Require(!ok || (whole.events == pieces.events && Summary(whole) == Summary(pieces)),
          "chunks do not change the result");
}

}  // namespace
}  // namespace segue::input

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace segue;
  if (size == 0) return 0;
  const unsigned char choice = data[0];
  const std::string_view text(data + 1, size - 1);
  static const Calendar paris = *Calendar::InZone(kDay, "Europe/Paris");
  const Calendar calendar = choice & 1 ? paris : Calendar();
  InputOptions options{.date_order = static_cast<DateOrder>(choice >> 1 & 3), .max_record_bytes = 1024};
  if (choice & 8) options = {.currency = "EUR", .rates = {{"USD", 0.9}}, .decimal_mark = DecimalMark::kComma};
  if (choice & 16) options.map = {"time=Order Date+Category", "amount=after.total/100", "kind=Type[sale=skip]"};
  if (choice & 32) {
    input::CheckRecord(text, options, calendar);
    input::CheckTemplate(text);
  } else {
    (choice & 64 ? input::CheckChunks : input::CheckFile)(text, options, calendar);
  }
  return 0;
}
