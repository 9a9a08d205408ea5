foldfit_library(ff_core base tables curves bank learnt fit scan tasks prepare row)
foldfit_embed(ff_core ff_column_names_ini ${PROJECT_SOURCE_DIR}/configs/import/columns.ini)
foldfit_embed(ff_core ff_builtin_priors ${PROJECT_SOURCE_DIR}/configs/learnt/priors.txt)
foldfit_embed(ff_core ff_builtin_type_model ${PROJECT_SOURCE_DIR}/configs/learnt/types.txt)
file(GLOB terms RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS model/terms/*.h)
list(JOIN terms "\"\n#include \"" terms)
file(CONFIGURE OUTPUT generated/term_files.h CONTENT "#include \"@terms@\"\n")
target_include_directories(ff_core PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(ff_core PRIVATE FOLDFIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(ff_core PUBLIC m Threads::Threads OpenMP::OpenMP_C PRIVATE PkgConfig::INIH)
# Lets floor() and comparisons vectorise; no value changes.
set_source_files_properties(fit/direct.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
