#include <fmt/format.h>

#include <filesystem>
#include <iostream>

#include "cli/connection.h"
#include "cli/output.h"
#include "segue/v1/segments.grpc.pb.h"

namespace segue {
namespace {

absl::StatusOr<uint32_t> SegmentIdOf(int64_t flag) {
  if (flag < 0 || flag > UINT32_MAX)
    return absl::InvalidArgumentError("--segment takes an id that `segue segments` lists");
  return static_cast<uint32_t>(flag);
}

class SegmentsCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    connection_.Declare(flags);
    flags.Add("--json", json_, "Print everything, as JSON");
  }

  absl::Status Run() override {
    ASSIGN_OR_RETURN(const auto list,
                     connection_.Call<v1::Segments>(&v1::Segments::Stub::ListSegments, v1::ListSegmentsRequest(), 0));
    if (json_ || list.segments().empty()) {
      std::cout << (json_ ? ToJson(list)
                          : "There is no model yet. One comes when a window closes, or with `segue models refit`.")
                << '\n';
      return absl::OkStatus();
    }
    std::vector<std::vector<std::string>> rows = {{"id", "segment", "customers", "profile"}};
    for (const auto& entry : list.segments()) {
      const v1::Segment& segment = entry.segment();
      rows.push_back(
          {std::to_string(segment.id()), segment.name(), WithCommas(entry.customers()), segment.profile().sentence()});
    }
    std::cout << FormatTable(rows);
    for (const v1::Notice& notice : list.notices()) std::cout << "Note: " << notice.text() << '\n';
    return absl::OkStatus();
  }

 private:
  Connection connection_;
  bool json_ = false;
};

class ExportCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    connection_.Declare(flags);
    flags.Add("--segment ID", segment_, "Only this segment's customers");
    flags.Add("--position-file FILE", position_file_,
              "Give segments as last announced, and write where `segue watch --from` continues them");
    flags.Example("segue export --to 127.0.0.1:50051 > segments.csv");
  }

  absl::Status Run() override {
    ASSIGN_OR_RETURN(const auto channel, connection_.Channel());
    ASSIGN_OR_RETURN(const uint32_t segment, SegmentIdOf(segment_));
    v1::ExportRequest request;
    request.set_csv(true);
    request.set_segment_id(segment);
    request.set_with_position(!position_file_.empty());
    const auto call = connection_.NewCall(0);
    const auto stream = v1::Segments::NewStub(channel)->Export(call.get(), request);
    int64_t position = 0;
    for (v1::ExportResponse chunk; stream->Read(&chunk);) {
      std::cout << chunk.csv();
      if (chunk.has_position()) position = chunk.position();
    }
    RETURN_IF_ERROR(connection_.Explain(stream->Finish()));
    if (position_file_.empty()) return absl::OkStatus();
    const std::filesystem::path path = std::filesystem::absolute(position_file_);
    return WriteOutputFile(path.parent_path(), path.filename(), [&](std::ostream& out) { out << position << '\n'; });
  }

 private:
  Connection connection_;
  int64_t segment_ = 0;
  std::string position_file_;
};

class WatchCommand : public Command {
 public:
  void Declare(Flags& flags) override {
    connection_.Declare(flags);
    flags.Add("--from POSITION", position_, "From an export or an earlier line; the default is now");
    flags.Add("--segment ID", segment_, "Only moves into or out of this segment");
  }

  absl::Status Run() override {
    ASSIGN_OR_RETURN(const auto channel, connection_.Channel());
    ASSIGN_OR_RETURN(const uint32_t segment, SegmentIdOf(segment_));
    v1::WatchRequest request;
    request.set_segment_id(segment);
    if (position_ >= 0) request.set_position(position_);
    const auto call = connection_.NewCall(0);
    const auto stream = v1::Segments::NewStub(channel)->Watch(call.get(), request);
    int64_t resume = 0;
    for (v1::WatchResponse response; stream->Read(&response); resume = response.position()) {
      // Resuming from a line's position never skips a change, though it may repeat a few.
      for (const v1::Change& change : response.changes()) {
        const bool last = &change == &*response.changes().rbegin();
        std::cout << fmt::format("{{\"position\":{},{}\n", last ? response.position() : resume,
                                 ToJson(change).substr(1));
      }
      std::cout.flush();
    }
    return connection_.Explain(stream->Finish());
  }

 private:
  Connection connection_;
  int64_t position_ = -1;
  int64_t segment_ = 0;
};

const bool kRegistered[] = {
    RegisterCommand<SegmentsCommand>("segments", CommandGroup::kCustomers,
                                     "List the segments, with their sizes and profiles"),
    RegisterCommand<ExportCommand>("export", CommandGroup::kCustomers,
                                   "Print segments.csv for all customers, under one model"),
    RegisterCommand<WatchCommand>("watch", CommandGroup::kCustomers,
                                  "Print moves between segments as they happen, as JSON Lines"),
};

}  // namespace
}  // namespace segue
