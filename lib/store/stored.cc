#include "store/stored.h"

#include <fmt/format.h>

namespace segue {

Message StoredMessage(Partition to, wire::Stored stored, std::string key) {
  stored.set_format(kStoredFormat);
  return {std::move(to), std::move(key), stored.SerializeAsString()};
}

absl::StatusOr<wire::Stored> ReadStored(const Partition& from, const Record& record) {
  wire::Stored stored;
  const auto place = [&] { return fmt::format("{}[{}] at offset {}", from.topic, from.index, record.offset); };
  if (!stored.ParseFromArray(record.value.data(), static_cast<int>(record.value.size())) || stored.format() == 0) {
    return absl::DataLossError(place() + " is not a record that Segue wrote");
  }
  if (stored.format() > kStoredFormat) {
    return absl::FailedPreconditionError(
        fmt::format("{} has stored format {}, but this release reads only up to {}: upgrade Segue", place(),
                    stored.format(), kStoredFormat));
  }
  return stored;
}

}  // namespace segue
