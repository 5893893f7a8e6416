#include "common/guard.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <openssl/crypto.h>

#include "base/status.h"

namespace segue {
namespace {

constexpr const char* kRoleNames[] = {"read", "decide", "ingest", "admin"};
constexpr size_t kShortestToken = 16;

std::string PresentedSecret(std::string_view authorization) {
  const absl::string_view header(authorization.data(), authorization.size());
  if (absl::StartsWithIgnoreCase(header, "Bearer ")) return std::string(header.substr(7));
  std::string credentials;
  if (!absl::StartsWithIgnoreCase(header, "Basic ") || !absl::Base64Unescape(header.substr(6), &credentials)) return "";
  return credentials.substr(credentials.find(':') + 1);
}

}  // namespace

absl::StatusOr<Guard> Guard::Create(const ServerOptions& options) {
  if (options.certificate_file.empty() != options.key_file.empty() ||
      (!options.client_ca_file.empty() && !options.tls())) {
    return absl::InvalidArgumentError("TLS needs both tls.certificate_file and tls.key_file");
  }
  Guard guard;
  const std::string* lists[] = {&options.read_tokens, &options.decide_tokens, &options.ingest_tokens,
                                &options.admin_tokens};
  for (int role = 0; role < 4; ++role) {
    for (const absl::string_view item : absl::StrSplit(*lists[role], ',', absl::SkipWhitespace())) {
      const std::string entry(absl::StripAsciiWhitespace(item));
      const size_t colon = entry.find(':');
      const std::string name = colon == std::string::npos ? kRoleNames[role] : entry.substr(0, colon);
      guard.tokens_.push_back({name, entry.substr(colon + 1), static_cast<Role>(role)});
      if (guard.tokens_.back().secret.size() >= kShortestToken) continue;
      return absl::InvalidArgumentError(
          fmt::format("setting auth.{}_tokens: a token needs at least {} characters; `openssl rand -hex 16` makes one",
                      kRoleNames[role], kShortestToken));
    }
  }
  guard.relies_on_loopback_ = !guard.has_tokens() && options.client_ca_file.empty() && !options.allow_unauthenticated;
  return guard;
}

absl::StatusOr<std::string_view> Guard::Admit(std::string_view authorization, Role role) const {
  if (tokens_.empty()) return std::string_view();
  const std::string secret = PresentedSecret(authorization);
  bool known = false;
  for (const Token& token : tokens_) {
    if (secret.size() != token.secret.size() || CRYPTO_memcmp(secret.data(), token.secret.data(), secret.size()) != 0)
      continue;
    if (token.role == role || token.role == Role::kAdmin) return std::string_view(token.name);
    known = true;
  }
  if (known)
    return absl::PermissionDeniedError(
        fmt::format("this needs a token with the {} role", kRoleNames[static_cast<int>(role)]));
  return absl::UnauthenticatedError("send a valid token as \"authorization: Bearer TOKEN\"");
}

absl::StatusOr<Address> Guard::ListenAddress(const std::string& text) const {
  ASSIGN_OR_RETURN(Address address, Address::Parse(text));
  if (address.IsLoopback() || !relies_on_loopback_) return address;
  return absl::FailedPreconditionError(fmt::format(
      "refusing to listen on {} without authentication: set auth.admin_tokens or other tokens, or tls.client_ca_file, "
      "or else auth.allow_unauthenticated=true",
      text));
}

}  // namespace segue
