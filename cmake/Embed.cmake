# foldfit_embed(TARGET SYMBOL FILE): gives the target `const char SYMBOL[]`, the text of the file.
function(foldfit_embed target symbol file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "const char ${symbol}[] = {${bytes} 0};\n")
  target_sources(${target} PRIVATE ${source})
endfunction()
