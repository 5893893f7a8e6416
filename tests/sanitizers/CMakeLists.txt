# Debian's libraries are not instrumented. These files replace some of their symbols, to show ThreadSanitizer how they
# order the threads that run Segue's code.
if(NOT SEGUE_SANITIZE STREQUAL thread)
  return()
endif()
add_library(thread_sanitizer_support OBJECT c11_threads.cc grpc_ordering.cc suppressions.cc)
target_link_libraries(thread_sanitizer_support PUBLIC absl::status spdlog::spdlog)
target_link_libraries(segue PRIVATE thread_sanitizer_support)
