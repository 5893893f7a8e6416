segue_library(view segue_pipeline)
