pkg_check_modules(YAML REQUIRED IMPORTED_TARGET GLOBAL yaml-cpp)
segue_library(settings segue_base PkgConfig::YAML)
