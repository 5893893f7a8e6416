pkg_check_modules(DEFLATE REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
find_package(simdjson REQUIRED GLOBAL)
segue_library(input segue_base segue_numeric segue_settings segue_proto simdjson::simdjson PkgConfig::DEFLATE PkgConfig::UTF8PROC)
