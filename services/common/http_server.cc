#include "common/http_server.h"

#include <httplib.h>

#include "base/status.h"

namespace segue {
namespace {

int HttpStatusOf(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    default:
      return 503;
  }
}

bool NamesLoopback(const std::string& host) {
  const auto with_port =
      Address::Parse(host.ends_with(']') || host.find(':') == std::string::npos ? host + ":80" : host);
  return with_port.ok() && with_port->IsLoopback();
}

}  // namespace

HttpServer::HttpServer(const Guard& guard) : guard_(guard) {}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const ServerOptions& options, const Guard& guard) {
  std::unique_ptr<HttpServer> http(new HttpServer(guard));
  ASSIGN_OR_RETURN(http->address_, guard.ListenAddress(options.http));
  const char* client_ca = options.client_ca_file.empty() ? nullptr : options.client_ca_file.c_str();
  http->server_ = options.tls() ? std::make_unique<httplib::SSLServer>(options.certificate_file.c_str(),
                                                                       options.key_file.c_str(), client_ca)
                                : std::make_unique<httplib::Server>();
  httplib::Server& server = *http->server_;
  if (!server.is_valid()) return absl::InvalidArgumentError("cannot use tls.certificate_file with tls.key_file");
  // The default also sets SO_REUSEPORT, which would let a second process take half the requests unnoticed.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_tcp_nodelay(true);
  server.set_keep_alive_timeout(1);
  server.set_payload_max_length(0);
  server.Get(".{0,200}", [self = http.get()](const httplib::Request& request, httplib::Response& response) {
    const absl::StatusOr<Page> answer = self->Answer(request);
    const Page page = answer.ok() ? *answer : Page{std::string(answer.status().message()) + "\n"};
    if (!answer.ok()) response.status = HttpStatusOf(answer.status());
    if (response.status == 401)
      response.set_header("WWW-Authenticate", "Basic realm=\"Segue: give a token as the password\"");
    for (const auto& [name, value] : page.headers) response.set_header(name, value);
    response.set_header("X-Content-Type-Options", "nosniff");
    response.set_header("Cache-Control", "no-store");
    response.set_content(page.body, page.content_type);
  });
  Address& address = http->address_;
  const int port = address.port == 0                                 ? server.bind_to_any_port(address.host)
                   : server.bind_to_port(address.host, address.port) ? address.port
                                                                     : -1;
  if (port < 0)
    return absl::FailedPreconditionError("cannot listen on " + options.http +
                                         ": is it in use? Choose another with --http");
  address.port = port;
  http->thread_ = std::thread([&server] { server.listen_after_bind(); });
  // A stop that comes before the server runs is lost.
  while (!server.is_running()) std::this_thread::yield();
  return http;
}

HttpServer::~HttpServer() {
  if (!thread_.joinable()) return;
  server_->stop();
  thread_.join();
}

void HttpServer::Serve(const std::string& path, std::optional<Role> role, Handler handler) {
  const std::lock_guard lock(mutex_);
  routes_.try_emplace(path, Route{role, std::move(handler)});
}

absl::StatusOr<HttpServer::Page> HttpServer::Answer(const httplib::Request& request) {
  std::unique_lock lock(mutex_);
  const auto found = routes_.find(request.path);
  if (found == routes_.end()) return absl::NotFoundError("no such page");
  lock.unlock();
  const Route& route = found->second;
  if (route.role) {
    // Otherwise any web page could read the console, by pointing a name of its own at 127.0.0.1.
    if (guard_.relies_on_loopback() && !NamesLoopback(request.get_header_value("Host"))) {
      return absl::PermissionDeniedError("without tokens, this is served only as localhost or 127.0.0.1");
    }
    RETURN_IF_ERROR(guard_.Admit(request.get_header_value("Authorization"), *route.role).status());
  }
  return route.handler({request.params.begin(), request.params.end()});
}

}  // namespace segue
