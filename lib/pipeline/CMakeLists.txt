segue_library(pipeline segue_store segue_input segue_model segue_train segue_settings spdlog::spdlog)
