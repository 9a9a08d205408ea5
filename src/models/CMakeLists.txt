# Light-curve models: the built-in bank, banks made from tables or from stars, simulated surveys.
foldfit_library(ff_models .)
target_link_libraries(ff_models PUBLIC ff_core)
