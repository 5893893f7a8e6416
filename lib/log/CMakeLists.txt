pkg_check_modules(RDKAFKA REQUIRED IMPORTED_TARGET GLOBAL rdkafka>=2.0)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
segue_library(log segue_base segue_settings spdlog::spdlog PkgConfig::RDKAFKA PkgConfig::SQLITE)
