segue_library(bandit segue_settings Eigen3::Eigen)
