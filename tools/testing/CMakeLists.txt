# SPDX-License-Identifier: GPL-2.0-only
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${BUILD_DIR}/tests/${ARCH})
# Tests spend their time elsewhere, and optimising them would double the build.
add_compile_options(-O0)

if(SANITIZED)
  include(fuzz.cmake)
  return()
endif()

if(CMAKE_CROSSCOMPILING)
  add_subdirectory(/usr/src/googletest googletest SYSTEM)
  file(GLOB guest_sources CONFIGURE_DEPENDS guest/*.cpp guest/arm/*.cpp)
else()
  find_package(GTest REQUIRED)
  file(GLOB guest_sources CONFIGURE_DEPENDS guest/*.cpp guest/amd/*.cpp guest/intel/*.cpp
    guest/x86/*.cpp)
endif()

add_library(support STATIC
  guest/support/perf_event.cpp guest/support/sample.cpp support/process.cpp
  workloads/bottlenecks.cpp workloads/loops_${ARCH}.cpp workloads/memory.cpp)
target_include_directories(support PUBLIC .)
target_link_libraries(support PUBLIC common)

add_executable(workload workloads/benchmarks.cpp workloads/sharing.cpp workloads/workload.cpp)
target_link_libraries(workload PRIVATE support)
# On the file, because CMake would drop a second -O2 from a target.
set_source_files_properties(workloads/benchmarks.cpp workloads/bottlenecks.cpp
  PROPERTIES COMPILE_OPTIONS -O2)
# Loading libstdc++ would add millions of instructions to the known counts.
target_link_options(workload PRIVATE -static)

add_executable(hot_edges workloads/hot_edges.cpp)
target_compile_options(hot_edges PRIVATE -g2)
target_link_options(hot_edges PRIVATE -Wl,--emit-relocs)

add_executable(guest_tests guest/support/stock_fault.cpp ${guest_sources})
target_link_libraries(guest_tests PRIVATE support GTest::gmock)
target_link_options(guest_tests PRIVATE -static-libstdc++)

add_executable(sampler bench/sampler.cpp)
target_link_libraries(sampler PRIVATE support)

add_custom_target(bench-programs DEPENDS workload sampler)
add_custom_target(test-programs DEPENDS bench-programs hot_edges guest_tests)
if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_executable(dump_ibs workloads/dump_ibs.cpp)
target_link_libraries(dump_ibs PRIVATE support)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources} fuzz/wild_guest.cpp)
target_link_libraries(unit_tests PRIVATE runner support GTest::gmock_main)

add_library(proof_table STATIC proofs/mainline_patch.cpp proofs/table.cpp)
target_compile_definitions(proof_table PRIVATE CHECKOUT="${CHECKOUT}")
find_package(fmt REQUIRED)
target_link_libraries(proof_table PUBLIC support fmt::fmt)

file(GLOB_RECURSE system_sources CONFIGURE_DEPENDS system/*.cpp)
add_executable(system_tests ${system_sources})
target_compile_definitions(system_tests PRIVATE BUILD_DIR="${BUILD_DIR}" CHECKOUT="${CHECKOUT}")
target_link_libraries(system_tests PRIVATE
  support model proof_table fmt::fmt nlohmann_json::nlohmann_json GTest::gmock_main)

# Reading these again for each file would take a third of the tests' build.
foreach(tests guest_tests unit_tests system_tests)
  target_precompile_headers(${tests} PRIVATE <gmock/gmock.h> <filesystem> <regex>)
endforeach()
target_precompile_headers(system_tests PRIVATE <nlohmann/json.hpp>)

foreach(source bench/in_stock_qemu.cpp bench/without_model.cpp support/with_twin.cpp)
  cmake_path(GET source STEM launcher)
  add_executable(${launcher} ${source})
  target_compile_definitions(${launcher} PRIVATE BUILD_DIR="${BUILD_DIR}")
  target_include_directories(${launcher} PRIVATE .)
  target_link_libraries(${launcher} PRIVATE runner)
endforeach()
add_dependencies(system_tests with_twin)

add_executable(bench
  bench/comparison.cpp bench/driver_costs.cpp bench/host_profile.cpp bench/main.cpp
  bench/model_speed.cpp bench/programs.cpp bench/timed_runs.cpp)
target_compile_definitions(bench PRIVATE BUILD_DIR="${BUILD_DIR}")
find_package(CLI11 REQUIRED)
target_link_libraries(bench PRIVATE
  support model fmt::fmt nlohmann_json::nlohmann_json CLI11::CLI11)

# As a program's author would build them, but the vectoriser would undo some of the pairs.
set(kernel_sources accuracy/algorithm_kernels.cpp accuracy/core_kernels.cpp accuracy/memory_kernels.cpp)
add_executable(kernels ${kernel_sources} accuracy/run_kernels.cpp)
set_source_files_properties(${kernel_sources} PROPERTIES
  COMPILE_OPTIONS "-O2;-fno-tree-vectorize;-fno-math-errno;-mpopcnt")
target_link_libraries(kernels PRIVATE support)
target_link_options(kernels PRIVATE -static)

add_library(accuracy_report STATIC accuracy/report.cpp)
target_link_libraries(accuracy_report PUBLIC support fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(unit_tests PRIVATE accuracy_report)
add_executable(accuracy
  accuracy/host_preset.cpp accuracy/main.cpp accuracy/profile.cpp accuracy/programs.cpp)
target_compile_definitions(accuracy PRIVATE BUILD_DIR="${BUILD_DIR}")
target_link_libraries(accuracy PRIVATE accuracy_report CLI11::CLI11)
add_dependencies(accuracy kernels)

add_executable(conformance conformance/main.cpp conformance/suite.cpp conformance/table.cpp)
target_compile_definitions(conformance PRIVATE BUILD_DIR="${BUILD_DIR}" CHECKOUT="${CHECKOUT}")
target_link_libraries(conformance PRIVATE
  support model fmt::fmt nlohmann_json::nlohmann_json CLI11::CLI11)

add_executable(proofs proofs/main.cpp)
target_compile_definitions(proofs PRIVATE BUILD_DIR="${BUILD_DIR}")
target_link_libraries(proofs PRIVATE proof_table CLI11::CLI11)
# Beside guest_tests, where the commands in the patches' messages expect it.
configure_file(guest/amd/ibs-faults.tsv ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ibs-faults.tsv COPYONLY)

add_dependencies(bench-programs bench in_stock_qemu without_model)
add_dependencies(test-programs accuracy conformance dump_ibs guide_programs proofs unit_tests system_tests)
include(runs.cmake)
