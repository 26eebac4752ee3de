# SPDX-License-Identifier: GPL-2.0-only
find_package(GTest REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${BUILD_DIR}/tests)
# Tests spend their time elsewhere, and optimising them would double the build.
add_compile_options(-O0)

add_library(support STATIC support/process.cpp workloads/memory.cpp)
target_include_directories(support PUBLIC .)
target_link_libraries(support PUBLIC common)
target_compile_options(support PRIVATE -O2)

add_executable(workload workloads/workload.cpp)
target_link_libraries(workload PRIVATE support)
target_compile_options(workload PRIVATE -O2)
# Loading libstdc++ would add millions of instructions to the known counts.
target_link_options(workload PRIVATE -static)

add_executable(unit_tests
  unit/amd_cpu_test.cpp unit/branch_test.cpp unit/memory_test.cpp unit/runner_test.cpp)
target_link_libraries(unit_tests PRIVATE runner support GTest::gmock_main)
gtest_discover_tests(unit_tests TEST_PREFIX unit. DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit)

add_executable(system_tests
  system/accuracy_test.cpp system/build_test.cpp system/mem_report_test.cpp
  system/perf_tool_test.cpp system/run_test.cpp)
target_compile_definitions(system_tests PRIVATE BUILD_DIR="${BUILD_DIR}" CHECKOUT="${CHECKOUT}")
target_link_libraries(system_tests PRIVATE support nlohmann_json::nlohmann_json GTest::gmock_main)
gtest_discover_tests(system_tests TEST_PREFIX system. DISCOVERY_MODE PRE_TEST
  TEST_FILTER "-Slow*:Build.*" PROPERTIES LABELS system)
gtest_discover_tests(system_tests TEST_PREFIX system. DISCOVERY_MODE PRE_TEST
  TEST_FILTER "Build.*" PROPERTIES LABELS build RESOURCE_LOCK kernel_tree)
gtest_discover_tests(system_tests TEST_PREFIX system. DISCOVERY_MODE PRE_TEST
  TEST_FILTER "Slow*" PROPERTIES LABELS slow)

add_executable(guest_tests
  guest/counters_test.cpp guest/ibs_abi_test.cpp guest/ibs_sample_test.cpp guest/ibs_unit_test.cpp
  guest/page_fields_test.cpp guest/perf_event.cpp)
target_link_libraries(guest_tests PRIVATE support GTest::gmock_main)
target_link_options(guest_tests PRIVATE -static-libstdc++)

# guest_test(NAME FILTER [SOFTPMU_OPTION...]): runs some of guest_tests in one boot.
function(guest_test name filter)
  add_test(NAME guest.${name} WORKING_DIRECTORY ${BUILD_DIR}/tests
    COMMAND softpmu run --timeout 600 ${ARGN} -- ./guest_tests --gtest_filter=${filter})
  set_tests_properties(guest.${name} PROPERTIES
    LABELS guest FAIL_REGULAR_EXPRESSION "SKIPPED;Running 0 tests")
endfunction()

guest_test(counters Counters.*)
guest_test(ibs_abi *IbsAbi.*)
guest_test(ibs_abi_on_stock IbsAbi.* --kernel stock)
guest_test(ibs_sample IbsSample.*)
guest_test(ibs_unit IbsUnit.* --smp 2)
guest_test(page_fields *PageFields.*:CodePageSize.*:SoftwareEvent.*
  --memory 5G --append "hugepagesz=1G hugepages=1")
guest_test(hardware_not_walk Unmapped.* --skid 2000000)
guest_test(walk_on_stock UnmappedOnStock.* --skid 2000000 --kernel stock)

add_test(NAME kunit COMMAND ${CHECKOUT}/scripts/kunit.sh)
set_tests_properties(kunit PROPERTIES LABELS kunit FAIL_REGULAR_EXPRESSION "[Ss]kipped|SKIPPED")

foreach(linter checkpatch sparse clang-format clang-tidy shellcheck docs)
  add_test(NAME lint.${linter} COMMAND ${CHECKOUT}/scripts/lint.sh ${linter})
  set_tests_properties(lint.${linter} PROPERTIES LABELS lint)
endforeach()
set_tests_properties(lint.sparse PROPERTIES RESOURCE_LOCK kernel_tree)
set_tests_properties(lint.clang-tidy PROPERTIES PROCESSORS 2)

add_custom_target(test-programs DEPENDS workload unit_tests system_tests guest_tests)
