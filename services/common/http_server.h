#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "common/guard.h"

namespace httplib {
class Server;
struct Request;
struct Response;
}  // namespace httplib

namespace segue {

// Serves GET requests for fixed paths, each behind the guard.
class HttpServer {
 public:
  struct Page {
    std::string body;
    std::string content_type = "text/plain; charset=utf-8";
    std::map<std::string, std::string> headers;
  };
  // Takes the query's parameters, on any thread. An error becomes the matching HTTP status.
  using Handler = std::function<absl::StatusOr<Page>(const std::map<std::string, std::string>&)>;

  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const ServerOptions& options, const Guard& guard);
  // Waits for the requests under way.
  ~HttpServer();

  // Thread-safe. A path with no role is open to all, as health probes need.
  void Serve(const std::string& path, std::optional<Role> role, Handler handler);
  const Address& address() const { return address_; }

 private:
  struct Route {
    std::optional<Role> role;
    Handler handler;
  };

  explicit HttpServer(const Guard& guard);
  absl::StatusOr<Page> Answer(const httplib::Request& request);

  const Guard& guard_;
  Address address_;
  std::mutex mutex_;
  std::map<std::string, Route> routes_;
  std::unique_ptr<httplib::Server> server_;
  std::thread thread_;
};

}  // namespace segue
