// gRPC hands a call from thread to thread through abseil's mutexes and its own lock-free queues. ThreadSanitizer sees
// neither, but it does see the parts of gRPC that are compiled from headers, and the handlers. Each function here
// calls the library's own and declares the ordering that it promises.
#include <absl/status/status.h>
#include <absl/synchronization/mutex.h>
#include <dlfcn.h>
#include <grpc/grpc.h>
#include <sanitizer/tsan_interface.h>

#include <atomic>
#include <cstring>
#include <utility>

namespace {

template <typename Function>
struct Plain {
  using Type = Function;
};
template <typename Result, typename Class, typename... Arguments>
struct Plain<Result (Class::*)(Arguments...)> {
  using Type = Result (*)(Class*, Arguments...);
};

// The library's definition of what `ours` replaces. Asking the loader for the name spares spelling out the mangled one.
template <auto ours>
auto Original() {
  // A guarded static would order its users.
  static constinit std::atomic<void*> found = nullptr;
  if (found.load(std::memory_order_relaxed) == nullptr) {
    const auto pointer = ours;
    void* address = nullptr;
    std::memcpy(&address, &pointer, sizeof address);
    Dl_info symbol{};
    dladdr(address, &symbol);
    found.store(dlsym(RTLD_NEXT, symbol.dli_sname), std::memory_order_relaxed);
  }
  return reinterpret_cast<typename Plain<decltype(ours)>::Type>(found.load(std::memory_order_relaxed));
}

grpc_event Completed(grpc_event event) {
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

}  // namespace

void absl::Mutex::Lock() {
  Original<&Mutex::Lock>()(this);
  __tsan_acquire(this);
}

bool absl::Mutex::TryLock() {
  const bool locked = Original<&Mutex::TryLock>()(this);
  if (locked) __tsan_acquire(this);
  return locked;
}

void absl::Mutex::Unlock() {
  __tsan_release(this);
  Original<&Mutex::Unlock>()(this);
}

void absl::CondVar::Wait(Mutex* mutex) {
  __tsan_release(mutex);
  Original<&CondVar::Wait>()(this, mutex);
  __tsan_acquire(mutex);
}

bool absl::CondVar::WaitWithDeadline(Mutex* mutex, Time deadline) {
  __tsan_release(mutex);
  const bool timed_out = Original<&CondVar::WaitWithDeadline>()(this, mutex, deadline);
  __tsan_acquire(mutex);
  return timed_out;
}

// Starting an operation comes before its tag leaves a completion queue.
grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag, void* reserved) {
  __tsan_release(tag);
  return Original<&grpc_call_start_batch>()(call, ops, nops, tag, reserved);
}

// So does posting the tag. This is how a new call reaches the server's threads; gRPC declares it only privately.
struct grpc_cq_completion;
void grpc_cq_end_op(grpc_completion_queue* cq, void* tag, absl::Status error, void (*done)(void*, grpc_cq_completion*),
                    void* done_argument, grpc_cq_completion* storage, bool internal) {
  __tsan_release(tag);
  Original<&grpc_cq_end_op>()(cq, tag, std::move(error), done, done_argument, storage, internal);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline, void* reserved) {
  return Completed(Original<&grpc_completion_queue_next>()(cq, deadline, reserved));
}

grpc_event grpc_completion_queue_pluck(grpc_completion_queue* cq, void* tag, gpr_timespec deadline, void* reserved) {
  return Completed(Original<&grpc_completion_queue_pluck>()(cq, tag, deadline, reserved));
}
