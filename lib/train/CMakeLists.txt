segue_library(train segue_gate segue_learn segue_model)
