segue_library(bridge segue_base)

# segue_bridge(NAME DEPENDENCIES...) makes libNAME_bridge.so from the current folder's bridge.cc, for tools/native.py.
function(segue_bridge name)
  add_library(${name}_bridge MODULE bridge.cc)
  set_target_properties(${name}_bridge PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(${name}_bridge PRIVATE ${ARGN} $<LINK_LIBRARY:WHOLE_ARCHIVE,segue_bridge>)
endfunction()
