foldfit_library(ff_cpu .)
target_link_libraries(ff_cpu PUBLIC ff_core)
