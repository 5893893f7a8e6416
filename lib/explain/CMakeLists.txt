segue_library(explain segue_numeric)
target_link_libraries(segue_explain PRIVATE Eigen3::Eigen)
