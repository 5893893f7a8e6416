segue_library(model segue_base segue_numeric segue_proto)
