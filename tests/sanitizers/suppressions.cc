#include <spdlog/details/registry.h>

// spdlog guards its registry's first use with a check that ThreadSanitizer cannot see, so that use precedes any thread.
[[maybe_unused]] static const auto& kRegistry = spdlog::details::registry::instance();

// These libraries order their own calls of memcpy, free and the like with atomics that ThreadSanitizer cannot see.
// `called_from_lib` passes over just those calls. A `race` rule would match any frame, and so hide every race in a
// handler or a callback.
extern "C" const char* __tsan_default_suppressions() {  // NOLINT(bugprone-reserved-identifier)
  return "called_from_lib:libabsl_graphcycles_internal.so\n"
         "called_from_lib:libabsl_status.so\n"
         "called_from_lib:libgrpc.so\n"
         "called_from_lib:libgpr.so\n"
         "called_from_lib:libupb.so\n"
         "called_from_lib:librdkafka.so\n";
}
