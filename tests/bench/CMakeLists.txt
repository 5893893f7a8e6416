# bench_program(NAME DEPENDENCIES...) makes bench_NAME from programs/NAME.cc. harness/programs.py runs them.
function(bench_program name)
  add_executable(bench_${name} programs/${name}.cc)
  target_link_libraries(bench_${name} PRIVATE absl::flags absl::flags_parse ${ARGN})
endfunction()

bench_program(events segue_synth segue_store)
bench_program(produce rdkafka)
bench_program(empty_server segue_grpc absl::synchronization)
target_include_directories(bench_empty_server PRIVATE ${PROJECT_SOURCE_DIR}/services)
bench_program(load nghttp2)
target_sources(bench_load PRIVATE programs/protocols.cc)
