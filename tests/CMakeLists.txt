pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_path(CMOCKA_HEADERS cmocka.h REQUIRED) # its pkg-config file does not name them
find_package(Python3 REQUIRED COMPONENTS Interpreter)

add_library(ff_tested INTERFACE)
target_include_directories(ff_tested INTERFACE .)
target_include_directories(ff_tested SYSTEM INTERFACE ${CMOCKA_HEADERS})
target_link_libraries(ff_tested INTERFACE PkgConfig::CMOCKA)
foreach(layer ff_cluster ff_io ff_engine ff_models ff_cpu ff_launch ff_core)
  if(TARGET ${layer})
    target_link_libraries(ff_tested INTERFACE ${layer})
  endif()
endforeach()
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(ff_test_support STATIC ${support})
target_link_libraries(ff_test_support PUBLIC ff_tested)
target_compile_definitions(ff_test_support PUBLIC FOLDFIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# unit/test_*.c run once; backends/test_*.c take a back end's name, and run on each.
file(GLOB programs CONFIGURE_DEPENDS unit/test_*.c backends/test_*.c)
if(NOT FOLDFIT_PROGRAM)
  list(FILTER programs INCLUDE REGEX "/backends/[^/]*$")
endif()
foreach(source ${programs})
  get_filename_component(program ${source} NAME_WE)
  string(REPLACE test_ "" name ${program})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE ff_test_support)
  if(source MATCHES "/unit/[^/]*$")
    add_test(NAME unit.${name} COMMAND ${program})
  else()
    add_test(NAME cpu.${name} COMMAND ${program} cpu)
    add_test(NAME gpu.${name} COMMAND ${program} cuda)
    set_tests_properties(gpu.${name} PROPERTIES LABELS gpu RESOURCE_LOCK gpu SKIP_RETURN_CODE 77)
  endif()
endforeach()
if(NOT FOLDFIT_PROGRAM)
  return()
endif()
target_link_options(test_chunks PRIVATE LINKER:--wrap=uncompress)

# The CUDA back end's own.
if(TARGET ff_cuda)
  add_executable(test_device cuda/test_device.c)
  target_link_libraries(test_device PRIVATE ff_test_support)
  add_test(NAME gpu.device COMMAND test_device cuda)
  set_tests_properties(gpu.device PROPERTIES LABELS gpu RUN_SERIAL ON SKIP_RETURN_CODE 77)
  add_executable(test_rounding cuda/test_rounding.c support/check.c ${PROJECT_SOURCE_DIR}/cuda/fit/rounding.c)
  target_include_directories(test_rounding SYSTEM PRIVATE . ${CMOCKA_HEADERS} ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(test_rounding PRIVATE ff_core PkgConfig::CMOCKA)
  add_test(NAME unit.rounding COMMAND test_rounding)
endif()

# foldfit_pytest(NAME SCRIPT IMPORT_STATUS): shows as disabled where Python lacks a module.
function(foldfit_pytest name script import_status)
  add_test(NAME ${name} COMMAND Python3::Interpreter -m pytest -q -rs -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT FOLDFIT=${PROJECT_BINARY_DIR}/foldfit)
  if(NOT import_status EQUAL 0)
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

# cli/test_*.py drive the program. Those named test_gpu_* need a GPU.
execute_process(COMMAND ${Python3_EXECUTABLE} -c "import h5py, pytest"
                RESULT_VARIABLE cli_imports ERROR_QUIET)
file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  string(REPLACE test_ cli. name ${name})
  foldfit_pytest(${name} ${script} ${cli_imports})
  if(name MATCHES "^cli.gpu_")
    set_tests_properties(${name} PROPERTIES LABELS gpu RUN_SERIAL ON) # one fills the GPU's memory
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT FOLDFIT_CUDA_DEBUG=$<BOOL:${FOLDFIT_CUDA_DEBUG}>)
  endif()
endforeach()

# The floors of docs/architecture.md.
foldfit_pytest(source.includes ${CMAKE_CURRENT_SOURCE_DIR}/source/test_includes.py ${cli_imports})
foldfit_pytest(source.cmake ${CMAKE_CURRENT_SOURCE_DIR}/source/test_cmake.py ${cli_imports})
foldfit_pytest(source.packaging ${CMAKE_CURRENT_SOURCE_DIR}/source/test_packaging.py ${cli_imports})

# The longest start first, so that none is left to run alone at the end.
set_tests_properties(cli.faults cli.measurements cli.ranks cli.real_stars cli.refinement cli.slurm
                     cli.stalls cli.verdicts PROPERTIES COST 100)

# The Python package, on this build's library. An interpreter cannot load a sanitized one.
if(NOT FOLDFIT_SANITIZE)
  execute_process(COMMAND ${Python3_EXECUTABLE} -c "import astropy, h5py, matplotlib, pandas, pyarrow, pytest, scipy"
                  RESULT_VARIABLE package_imports ERROR_QUIET)
  file(GLOB scripts CONFIGURE_DEPENDS python/test_*.py)
  foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    string(REPLACE test_ python. name ${name})
    foldfit_pytest(${name} ${script} ${package_imports})
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT FOLDFIT_LIBRARY=$<TARGET_FILE:libfoldfit>
                 PYTHONPATH=${PROJECT_SOURCE_DIR}/python:${CMAKE_CURRENT_SOURCE_DIR})
  endforeach()
endif()

add_executable(fit_one_star ${PROJECT_SOURCE_DIR}/examples/fit_one_star.c)
target_link_libraries(fit_one_star PRIVATE libfoldfit m)

# The cluster layer on a back end that sleeps and fails on request, for cli/ and bench/.
add_executable(mock_fit programs/mock_fit.c ${PROJECT_SOURCE_DIR}/src/cli/flags.c)
target_link_libraries(mock_fit PRIVATE ff_tested)
target_link_options(mock_fit PRIVATE LINKER:--wrap=pwrite,--wrap=fcntl,--wrap=fallocate,--wrap=gethostname
                    LINKER:--wrap=ff_plan_run)
set_target_properties(mock_fit PROPERTIES ENABLE_EXPORTS ON)

# The program as the wheel has it, for cli/test_one_machine.py: these ranks are compiled without MPI.
add_executable(one_machine $<TARGET_OBJECTS:foldfit> ${PROJECT_SOURCE_DIR}/src/cluster/ranks.c)
target_link_libraries(one_machine PRIVATE ff_tested)
set_target_properties(one_machine PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # the linter reads the real ones

# Every build compiles the fuzz target; fuzz/run makes the one that can link it.
if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzz_table fuzz/fuzz_table.c)
  target_link_options(fuzz_table PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzz_table OBJECT fuzz/fuzz_table.c)
endif()
target_link_libraries(fuzz_table PRIVATE ff_io)

# The target `docs` writes the generated pages, and cli/test_docs.py finds them stale.
add_executable(reference_pages programs/reference_pages.c)
target_link_libraries(reference_pages PRIVATE ff_engine)
add_custom_target(docs WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/docs
                  COMMAND reference_pages settings > settings.md
                  COMMAND reference_pages columns > columns.md
                  COMMAND reference_pages stages > stages.md)
