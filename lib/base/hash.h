#pragma once

// Inlined, a short id is hashed in less time than the call would take.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstdint>
#include <string_view>

// These hashes are stored and compared between processes: changing one changes the stored formats.
namespace segue {

inline uint64_t StableHash(std::string_view bytes, uint64_t seed = 0) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

// Folds `value` into `hash` (SplitMix64's finaliser). Also derives independent seeds from one.
constexpr uint64_t MixHash(uint64_t hash, uint64_t value) {
  uint64_t mixed = (hash ^ (hash >> 32)) * 0xD6E8FEB86659FD93 + (value + 1) * 0x9E3779B97F4A7C15;
  mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
  return mixed ^ (mixed >> 31);
}

}  // namespace segue
