# Newer protobuf needs its own package file, and pkg-config is slow over newer gRPC's dependencies. Debian 12
# ships only CMake's module for protobuf.
find_package(Protobuf CONFIG QUIET GLOBAL)
if(Protobuf_FOUND)
  find_package(gRPC CONFIG REQUIRED GLOBAL)
  set(grpc gRPC::grpc++)
else()
  find_package(Protobuf REQUIRED)
  pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET GLOBAL grpc++)
  set(grpc PkgConfig::GRPC)
endif()
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

# segue_proto holds every message; segue_grpc holds the stubs of the files that declare a service.
file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
foreach(proto IN LISTS protos)
  string(REGEX REPLACE "\\.proto$" "" stem ${CMAKE_CURRENT_BINARY_DIR}/${proto})
  set(outputs ${stem}.pb.cc ${stem}.pb.h)
  set(grpc_options "")
  list(APPEND messages ${stem}.pb.cc)
  file(STRINGS ${proto} services REGEX "^service ")
  if(services)
    list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
    list(APPEND stubs ${stem}.grpc.pb.cc)
    set(grpc_options --grpc_out=${CMAKE_CURRENT_BINARY_DIR} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN})
  endif()
  add_custom_command(
    OUTPUT ${outputs} DEPENDS ${proto} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND protobuf::protoc -I. --cpp_out=${CMAKE_CURRENT_BINARY_DIR} ${grpc_options} ${proto})
endforeach()
add_custom_target(segue_generated DEPENDS ${messages} ${stubs})

add_library(segue_proto STATIC ${messages})
add_dependencies(segue_proto segue_generated)
target_compile_options(segue_proto PRIVATE -w -O1)
target_include_directories(segue_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(segue_proto PUBLIC protobuf::libprotobuf)

if(stubs)
  add_library(segue_grpc STATIC ${stubs})
  add_dependencies(segue_grpc segue_generated)
  target_compile_options(segue_grpc PRIVATE -w -O1)
  target_link_libraries(segue_grpc PUBLIC segue_proto ${grpc})
endif()
