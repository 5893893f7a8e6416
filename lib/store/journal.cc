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

absl::Status JournalRecord::Read(std::string_view operations) {
  using enum Operation;
  groups_.clear();
  tombstones_.clear();
  ByteReader bytes(operations);
  Group* group = nullptr;
  while (!bytes.done()) {
    const auto operation = bytes.Fixed<Operation>();
    if (operation == kSelect) {
      const std::string_view id = bytes.ShortText();
      group = &groups_.emplace_back();
      group->customer = CustomerKey(id);
      group->entries = {bytes.at(), bytes.at()};
      if (id.empty()) bytes.Fail();
    } else if (operation == kTombstone) {
      tombstones_.push_back(journal_fields::Read(operation, bytes));
    } else if (operation > kKeys || !group) {
      bytes.Fail();
    } else {
      const size_t run = journal_fields::Read(operation, bytes).run.size();
      if (run > 0 && run % (operation == kFacts ? sizeof(Fact) : sizeof(uint64_t)) != 0) bytes.Fail();
      group->entries = {group->entries.data(), bytes.at()};
      group->operations |= 1U << static_cast<int>(operation);
    }
  }
  return bytes.ok() ? absl::OkStatus() : absl::DataLossError("a record of the ledgers topic is damaged");
}

}  // namespace segue
