# Compiles the web page, and the libraries that it draws with, into tidegate_api.

find_file(TIDEGATE_D3 d3.min.js PATHS /usr/share/javascript/d3
  DOC "d3 3.5, from Debian's libjs-d3" REQUIRED)
find_file(TIDEGATE_DAGRE dagre.min.js PATHS /usr/lib/python3/dist-packages/xstatic/pkg/dagre/data
  DOC "dagre, from Debian's python3-xstatic-dagre" REQUIRED)

# Embeds as `symbol` the files that the remaining arguments match, joined in that order.
function(tidegate_web_asset symbol)
  set(files "")
  foreach(pattern IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH pattern BASE_DIRECTORY ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/page)
    file(GLOB matches CONFIGURE_DEPENDS ${pattern})
    list(APPEND files ${matches})
  endforeach()
  set(joiner ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Join.cmake)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.txt)
  add_custom_command(OUTPUT ${output} DEPENDS ${files} ${joiner} VERBATIM
    COMMAND ${CMAKE_COMMAND} "-Dfiles=${files}" -Doutput=${output} -P ${joiner})
  tidegate_embed(tidegate_api ${symbol} ${output})
endfunction()

tidegate_web_asset(web_libraries_js libraries_notice.txt ${TIDEGATE_D3} ${TIDEGATE_DAGRE})
tidegate_web_asset(web_graph_file_js common/*.js graph/*.js graph_file.js)
tidegate_web_asset(web_console_js common/*.js graph/*.js console/*.js console.js)
tidegate_web_asset(web_style_css styles/*.css)
tidegate_web_asset(web_icon_svg icon.svg)
