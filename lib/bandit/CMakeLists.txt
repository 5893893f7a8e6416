segue_library(bandit segue_settings)
