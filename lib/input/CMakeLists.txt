find_package(ZLIB REQUIRED)
find_package(simdjson REQUIRED)
segue_library(input segue_base segue_settings segue_proto simdjson::simdjson ZLIB::ZLIB)
