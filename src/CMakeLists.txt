foldfit_library(ff_core core)
foldfit_embed(ff_core ff_column_names_ini ${PROJECT_SOURCE_DIR}/configs/import/columns.ini)
target_include_directories(ff_core PUBLIC . ${PROJECT_SOURCE_DIR})
target_compile_definitions(ff_core PRIVATE FOLDFIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(ff_core PUBLIC m Threads::Threads OpenMP::OpenMP_C PRIVATE PkgConfig::INIH)
# Lets floor() and comparisons vectorise; no value changes.
set_source_files_properties(core/direct.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

set(layers cpu models engine)
if(FOLDFIT_PROGRAM)
  list(APPEND layers cluster cli)
endif()
foreach(layer ${layers})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${layer}/CMakeLists.txt)
    add_subdirectory(${layer})
  endif()
endforeach()

# libfoldfit exports the FF_API functions of these objects, and nothing of the archives behind them.
add_library(libfoldfit SHARED $<TARGET_OBJECTS:ff_core> $<TARGET_OBJECTS:ff_engine>
                              $<TARGET_OBJECTS:ff_models>)
target_link_libraries(libfoldfit PRIVATE ff_engine ff_models)
target_link_options(libfoldfit PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(libfoldfit INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
set_target_properties(libfoldfit PROPERTIES OUTPUT_NAME foldfit EXPORT_NAME foldfit
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
