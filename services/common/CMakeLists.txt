pkg_check_modules(HTTPLIB REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
pkg_check_modules(PROMETHEUS REQUIRED IMPORTED_TARGET GLOBAL prometheus-cpp-core)
segue_library(common segue_pipeline segue_bandit segue_grpc PkgConfig::HTTPLIB PkgConfig::PROMETHEUS)
target_include_directories(segue_common PUBLIC ${PROJECT_SOURCE_DIR}/services)
