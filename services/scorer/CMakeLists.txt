find_package(simdjson REQUIRED)
find_library(GRPC_REFLECTION grpc++_reflection REQUIRED)
segue_plugin(scorer segue_common segue_view simdjson::simdjson ${GRPC_REFLECTION})
