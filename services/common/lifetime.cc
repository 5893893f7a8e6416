#include "common/lifetime.h"

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace segue {

Lifetime& Lifetime::OfProcess() {
  static Lifetime* const lifetime = [] {
    auto* made = new Lifetime;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::signal(SIGPIPE, SIG_IGN);
    std::thread([made, signals] {
      int signal = 0;
      sigwait(&signals, &signal);
      made->Stop();
      sigwait(&signals, &signal);
      std::_Exit(128 + signal);
    }).detach();
    return made;
  }();
  return *lifetime;
}

void Lifetime::Stop(const absl::Status& reason) {
  const std::lock_guard lock(mutex_);
  if (!stopping_.exchange(true)) reason_ = reason;
  stopped_.notify_all();
}

bool Lifetime::Sleep(Duration duration) const {
  std::unique_lock lock(mutex_);
  return !stopped_.wait_for(lock, std::chrono::milliseconds(duration), [&] { return stopping(); });
}

absl::Status Lifetime::Wait() const {
  std::unique_lock lock(mutex_);
  stopped_.wait(lock, [&] { return stopping(); });
  return reason_;
}

}  // namespace segue
