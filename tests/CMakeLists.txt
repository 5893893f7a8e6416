find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

set(test_seconds 600)
if(SEGUE_SANITIZE)
  set(test_seconds 3600)
endif()

# segue_test(NAME DEPENDENCIES...) makes the program NAME_test from the current folder's *_test.cc files.
function(segue_test name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
  add_executable(${name}_test ${sources})
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock_main rapidcheck
                                             $<TARGET_NAME_IF_EXISTS:thread_sanitizer_support>)
  add_dependencies(unit_tests ${name}_test)
  add_test(NAME ${name} COMMAND ${name}_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT ${test_seconds})
endfunction()

add_custom_target(unit_tests)
segue_add_folders(${CMAKE_CURRENT_SOURCE_DIR})
