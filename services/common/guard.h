#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "common/server_options.h"

namespace segue {

enum class Role { kRead, kDecide, kIngest, kAdmin };

// Stands in front of every RPC and HTTP request. With no tokens set it lets everyone in, which is why it also decides
// where a service may listen. Immutable.
class Guard {
 public:
  static absl::StatusOr<Guard> Create(const ServerOptions& options);

  // `authorization` is the header's value: "Bearer TOKEN", or Basic with the token as the password.
  // Gives the token's name, which lives as long as the guard and is empty when no tokens are set.
  absl::StatusOr<std::string_view> Admit(std::string_view authorization, Role role) const;
  // Refuses an address beyond loopback unless callers are authenticated, or that was waived.
  absl::StatusOr<Address> ListenAddress(const std::string& text) const;
  bool has_tokens() const { return !tokens_.empty(); }
  // Whether all that protects the service is that only this machine can reach it.
  bool relies_on_loopback() const { return relies_on_loopback_; }

 private:
  struct Token {
    std::string name;
    std::string secret;
    Role role;
  };

  std::vector<Token> tokens_;
  bool relies_on_loopback_ = true;
};

}  // namespace segue
