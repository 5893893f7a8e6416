segue_plugin(cli segue_common segue_replay segue_synth)
# Commands only parse and print, and this halves their build time.
target_compile_options(segue_cli PRIVATE -O1)
set_source_files_properties(main.cc PROPERTIES COMPILE_DEFINITIONS SEGUE_VERSION="${PROJECT_VERSION}")
