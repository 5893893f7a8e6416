#include "store/journal.h"

namespace segue {

void JournalWriter::CloseRecord() {
  if (bytes_.size() > 0) records_.emplace_back(bytes_.view());
  bytes_.Clear();
  selected_ = false;
}

std::vector<std::string> JournalWriter::Take() {
  CloseRecord();
  return std::exchange(records_, {});
}

absl::Status JournalRecord::Read(std::string_view operations, bool ledgers_only) {
  groups_.clear();
  entries_.clear();
  tombstones_.clear();
  ByteReader bytes(operations);
  while (!bytes.done()) {
    JournalEntry entry{.operation = bytes.Fixed<Operation>()};
    if (entry.operation == Operation::kSelect) {
      const auto at = static_cast<uint32_t>(entries_.size());
      groups_.push_back({CustomerKey(bytes.ShortText()), at, at});
      if (groups_.back().customer.id.empty()) bytes.Fail();
      continue;
    }
    if (entry.operation > Operation::kTombstone || (groups_.empty() && entry.operation != Operation::kTombstone)) {
      bytes.Fail();
      break;
    }
    if (journal_fields::HasKey(entry.operation)) entry.key = bytes.Fixed<uint64_t>();
    if (journal_fields::HasNumber(entry.operation)) entry.number = bytes.Signed();
    if (journal_fields::HasFact(entry.operation)) entry.fact = bytes.Fixed<Fact>();
    if (entry.operation == Operation::kTombstone) {
      tombstones_.push_back(entry);
    } else if (!ledgers_only || entry.operation < Operation::kKey) {
      entries_.push_back(entry);
      ++groups_.back().end;
    }
  }
  return bytes.ok() ? absl::OkStatus() : absl::DataLossError("a record of the ledgers topic is damaged");
}

}  // namespace segue
