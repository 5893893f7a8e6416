segue_library(train segue_explain segue_gate segue_learn segue_model Eigen3::Eigen)
