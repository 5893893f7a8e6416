segue_library(replay segue_view)
