segue_library(learn segue_numeric)
