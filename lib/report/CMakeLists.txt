find_file(CHART_JS NAMES chart.min.js chart.umd.js PATHS /usr/share/javascript/chart.js REQUIRED
          DOC "Chart.js 3.9 or later, as one script")
file(GLOB web CONFIGURE_DEPENDS web/*)
add_custom_command(
  OUTPUT assets.cc DEPENDS embed.cmake assets.cc.in ${web} ${CHART_JS}
  COMMAND ${CMAKE_COMMAND} -DCHART_JS=${CHART_JS} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

segue_library(report segue_replay)
target_sources(segue_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cc)
target_link_libraries(segue PRIVATE segue_report)
