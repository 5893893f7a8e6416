#include "store/privacy.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace segue {
namespace {

std::array<char, 32> Hmac(std::string_view key, const std::string& text) {
  std::array<char, 32> digest{};
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), reinterpret_cast<const unsigned char*>(text.data()),
       text.size(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return digest;
}

}  // namespace

std::string Pseudonym(std::string_view key, std::string_view customer_id) {
  return absl::BytesToHexString({Hmac(key, std::string(customer_id)).data(), kPseudonymLength / 2});
}

uint64_t Tombstones::HashOf(std::string_view customer_id) const {
  uint64_t hash = 0;
  std::memcpy(&hash, Hmac(key_, "erased " + std::string(customer_id)).data(), sizeof hash);
  return hash;
}

void Tombstones::Add(uint64_t hash, Timestamp through) {
  Timestamp& known = through_.try_emplace(hash, through).first->second;
  known = std::max(known, through);
}

Timestamp Tombstones::ErasedThrough(std::string_view customer_id) const {
  if (through_.empty()) return kNever;
  const auto found = through_.find(HashOf(customer_id));
  return found == through_.end() ? kNever : found->second;
}

}  // namespace segue
