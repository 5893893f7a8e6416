#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstddef>
#include <optional>

namespace segue::bandit {

// A hash map that grows one small part at a time. A single table of millions would stop its owner for as long as it
// takes to move them all.
template <typename Key, typename Value>
class ShardedMap {
 public:
  std::optional<Value> Find(const Key& key) const {
    const auto& shard = shards_[ShardOf(key)];
    const auto found = shard.find(key);
    return found == shard.end() ? std::nullopt : std::optional(found->second);
  }
  // An equal key that is already there stays.
  void Set(const Key& key, const Value& value) { size_ += shards_[ShardOf(key)].insert_or_assign(key, value).second; }
  void Erase(const Key& key) { size_ -= shards_[ShardOf(key)].erase(key); }
  size_t size() const { return size_; }

 private:
  static constexpr int kShardBits = 10;

  // By the hash's top bits, since each table places its keys by the low ones.
  static size_t ShardOf(const Key& key) { return absl::Hash<Key>()(key) >> (64 - kShardBits); }

  std::array<absl::flat_hash_map<Key, Value>, 1 << kShardBits> shards_;
  size_t size_ = 0;
};

}  // namespace segue::bandit
