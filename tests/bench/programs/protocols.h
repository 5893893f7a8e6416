#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace segue::bench {

using Clock = std::chrono::steady_clock;

// The client's side of one connection, without the socket. A failed call ends the program.
class Protocol {
 public:
  // Told of each finished call, with the time that was given to Send.
  using Done = std::function<void(Clock::time_point)>;

  virtual ~Protocol() = default;
  virtual void Send(const std::string& request, Clock::time_point due) = 0;
  // Appends whatever may be written now.
  virtual void Drain(std::string& out) = 0;
  virtual void Receive(std::string_view bytes) = 0;
};

// `name` is http or redis, whose requests are whole wire bytes, or a gRPC method's path, whose requests are messages.
std::unique_ptr<Protocol> MakeProtocol(const std::string& name, Protocol::Done done);

}  // namespace segue::bench
