#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace segue {

inline constexpr size_t kPseudonymLength = 32;

// Hexadecimal digits of HMAC-SHA256 that stand for a customer's id.
std::string Pseudonym(std::string_view key, std::string_view customer_id);

// Remembers who was erased, by a keyed hash from which the id cannot be read back.
class Tombstones {
 public:
  explicit Tombstones(std::string key) : key_(std::move(key)) {}

  uint64_t HashOf(std::string_view customer_id) const;
  void Add(uint64_t hash, Timestamp through);
  // The customer's events up to this time must be refused. kNever for one who was never erased.
  Timestamp ErasedThrough(std::string_view customer_id) const;
  const absl::flat_hash_map<uint64_t, Timestamp>& all() const { return through_; }

 private:
  std::string key_;
  absl::flat_hash_map<uint64_t, Timestamp> through_;
};

}  // namespace segue
