cmake_minimum_required(VERSION 3.22)
project(foldfit VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Periods, classes and shapes of variable stars by exact template fitting")

option(FOLDFIT_CUDA "Build the CUDA back end if nvcc is found" ON)
option(FOLDFIT_WERROR "Treat compiler warnings as errors" OFF)
option(FOLDFIT_SANITIZE "Build host code with ASan and UBSan" OFF)
option(FOLDFIT_TESTS "Build the tests" ON)

include(cmake/Compilers.cmake)
include(cmake/Embed.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(MPI REQUIRED COMPONENTS C)
find_package(HDF5 1.10 REQUIRED COMPONENTS C)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)

if(CMAKE_CUDA_COMPILER)
  add_subdirectory(cuda)
endif()
add_subdirectory(io)
add_subdirectory(src)
if(FOLDFIT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
