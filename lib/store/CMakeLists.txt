find_package(OpenSSL REQUIRED GLOBAL)
segue_library(store segue_features segue_log segue_proto OpenSSL::Crypto)
