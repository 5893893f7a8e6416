segue_library(synth segue_base segue_settings)
