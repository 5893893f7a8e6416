pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
segue_library(base absl::status absl::statusor absl::strings absl::time absl::flat_hash_map absl::flat_hash_set
              absl::function_ref fmt::fmt PkgConfig::XXHASH Threads::Threads)
