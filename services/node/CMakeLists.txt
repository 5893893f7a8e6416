segue_plugin(node segue_common segue_view)
target_compile_definitions(segue_node PRIVATE SEGUE_VERSION="${PROJECT_VERSION}")
