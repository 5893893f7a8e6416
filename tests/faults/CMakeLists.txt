add_library(fault_simulation STATIC faulty_log.cc simulation.cc story.cc)
target_link_libraries(fault_simulation PUBLIC segue_view segue_log)
segue_test(faults fault_simulation)
