// Sends the records on standard input as requests to a server on this machine, and prints the rate and the latencies.
// With --rate, a call's latency counts from when it was due, so that a stalled server cannot hide its queue.

#include <absl/flags/flag.h>
#include <absl/flags/parse.h>
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "bench/programs/protocols.h"
#include "bench/programs/records.h"

ABSL_FLAG(int, port, 0, "On 127.0.0.1");
ABSL_FLAG(std::string, protocol, "", "http, redis, or a gRPC method's path");
ABSL_FLAG(int, connections, 1, "");
ABSL_FLAG(int, depth, 1, "The most calls in flight on a connection");
ABSL_FLAG(double, rate, 0, "Calls a second; zero is as fast as possible");
ABSL_FLAG(double, seconds, 0, "Go round the input, a file, for this long; zero sends it once");

namespace segue::bench {
namespace {

using Seconds = std::chrono::duration<double>;

class Connection {
 public:
  explicit Connection(std::vector<double>& latencies)
      : socket_(socket(AF_INET, SOCK_STREAM, 0)),
        protocol_(MakeProtocol(absl::GetFlag(FLAGS_protocol), [this, &latencies](Clock::time_point due) {
          latencies.push_back(Seconds(Clock::now() - due).count());
          --in_flight_;
        })) {
    const sockaddr_in address{AF_INET, htons(absl::GetFlag(FLAGS_port)), {htonl(INADDR_LOOPBACK)}};
    Require(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0, "cannot connect");
    const int on = 1;
    setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }

  int in_flight() const { return in_flight_; }
  void Send(const std::string& request, Clock::time_point due) {
    protocol_->Send(request, due);
    ++in_flight_;
  }
  // Returns what to wait for.
  pollfd Write() {
    protocol_->Drain(out_);
    if (!out_.empty()) {
      const ssize_t size = send(socket_, out_.data(), out_.size(), MSG_DONTWAIT);
      Require(size >= 0 || errno == EAGAIN, "cannot write to the server");
      out_.erase(0, std::max<ssize_t>(size, 0));
    }
    return {socket_, static_cast<short>(out_.empty() ? POLLIN : POLLIN | POLLOUT)};
  }
  void Read() {
    char bytes[1 << 18];
    const ssize_t size = recv(socket_, bytes, sizeof bytes, 0);
    Require(size > 0, "the server hung up");
    protocol_->Receive({bytes, static_cast<size_t>(size)});
  }

 private:
  const int socket_;
  const std::unique_ptr<Protocol> protocol_;
  std::string out_;
  int in_flight_ = 0;
};

// The requests, and when each is due.
class Schedule {
 public:
  Schedule() { Advance(); }

  bool done() const { return done_; }
  size_t sent() const { return sent_; }
  const std::string& request() const { return request_; }
  Seconds Elapsed() const { return Clock::now() - start_; }
  Clock::time_point Due() const {
    return rate_ > 0 ? start_ + std::chrono::duration_cast<Clock::duration>(Seconds(sent_ / rate_)) : Clock::now();
  }
  void Pop() {
    ++sent_;
    Advance();
  }

 private:
  void Advance() {
    done_ = !ReadRecord(request_);
    if (seconds_ == 0) return;
    if (done_) Require(std::fseek(stdin, 0, SEEK_SET) == 0 && ReadRecord(request_), "cannot go round the input");
    done_ = Elapsed().count() >= seconds_;
  }

  const double rate_ = absl::GetFlag(FLAGS_rate);
  const double seconds_ = absl::GetFlag(FLAGS_seconds);
  const Clock::time_point start_ = Clock::now();
  std::string request_;
  size_t sent_ = 0;
  bool done_ = false;
};

void Run() {
  prctl(PR_SET_TIMERSLACK, 1);
  const int depth = absl::GetFlag(FLAGS_depth);
  std::vector<double> latencies;
  latencies.reserve(1 << 24);
  std::vector<std::unique_ptr<Connection>> connections(absl::GetFlag(FLAGS_connections));
  for (auto& connection : connections) connection = std::make_unique<Connection>(latencies);
  std::vector<pollfd> waits(connections.size());

  Schedule schedule;
  while (!schedule.done() || latencies.size() < schedule.sent()) {
    std::chrono::nanoseconds pause = std::chrono::milliseconds(500);
    for (; !schedule.done(); schedule.Pop()) {
      Connection& idlest = **std::ranges::min_element(connections, {}, &Connection::in_flight);
      if (idlest.in_flight() == depth) break;
      const Clock::time_point due = schedule.Due();
      if (const auto early = due - Clock::now(); early.count() > 0) {
        pause = std::min(pause, early);
        break;
      }
      idlest.Send(schedule.request(), due);
    }
    for (size_t i = 0; i < waits.size(); ++i) waits[i] = connections[i]->Write();
    const timespec timeout{0, pause.count()};
    ppoll(waits.data(), waits.size(), &timeout, nullptr);
    for (size_t i = 0; i < waits.size(); ++i) {
      if (waits[i].revents & ~POLLOUT) connections[i]->Read();
    }
  }
  const double seconds = schedule.Elapsed().count();
  Require(!latencies.empty(), "there were no requests");
  std::ranges::sort(latencies);
  std::printf("{\"calls\": %zu, \"seconds\": %f, \"p50\": %f, \"p99\": %f, \"worst\": %f}\n", latencies.size(), seconds,
              latencies[latencies.size() / 2], latencies[latencies.size() * 99 / 100], latencies.back());
}

}  // namespace
}  // namespace segue::bench

int main(int argc, char** argv) {
  absl::ParseCommandLine(argc, argv);
  segue::bench::Run();
}
