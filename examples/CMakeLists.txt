cmake_minimum_required(VERSION 3.22)
project(foldfit_examples LANGUAGES C)

find_package(foldfit 0.1 REQUIRED)
add_executable(fit_one_star fit_one_star.c)
target_link_libraries(fit_one_star PRIVATE foldfit::foldfit m)
