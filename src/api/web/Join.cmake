# cmake -Dfiles=LIST -Doutput=FILE -P Join.cmake
#
# Joins scripts or style sheets into one, which can then be named by one hash and stand inside an
# HTML file. Modules lose their imports and the word "export", so their top-level names must differ.

set(joined "")
foreach(file IN LISTS files)
  file(READ ${file} text)
  string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(TOLOWER "${text}" lowered)
  if(lowered MATCHES "</script|</style|<!--|\r")
    message(FATAL_ERROR "${file} holds '${CMAKE_MATCH_0}', which an HTML parser would not pass on")
  endif()
  string(APPEND joined "${text}")
  if(file MATCHES "\\.min\\.js$")
    string(APPEND joined "\n;")
  endif()
endforeach()
file(WRITE ${output} "${joined}")
