find_package(hwy REQUIRED GLOBAL)
segue_library(numeric segue_base hwy::hwy hwy::hwy_contrib)
# Only the baseline, AVX2, AVX-512 and NEON are compiled. The bits below HWY_AVX3 are its later variants.
target_compile_definitions(
  segue_numeric
  PUBLIC "HWY_DISABLED_TARGETS=((HWY_AVX3-1)|HWY_SSE4|HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
