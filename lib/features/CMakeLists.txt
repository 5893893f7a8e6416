segue_library(features segue_base)
