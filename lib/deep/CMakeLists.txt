find_path(SPECTRA_INCLUDE_DIR Spectra/SymEigsSolver.h REQUIRED)
segue_library(deep segue_learn)
target_include_directories(segue_deep SYSTEM PRIVATE ${SPECTRA_INCLUDE_DIR})
target_link_libraries(segue_deep PRIVATE Eigen3::Eigen)
