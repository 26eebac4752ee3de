# SPDX-License-Identifier: GPL-2.0-only
# What ctest runs.
include(GoogleTest)

# In seconds. It only ends a test that hangs, so it allows for a slow and busy host.
set(hours_long 10800)

function(host_tests program prefix filter)
  gtest_discover_tests(${program} TEST_PREFIX ${prefix}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    TEST_FILTER ${filter} PROPERTIES ${ARGN})
endfunction()

host_tests(unit_tests unit * LABELS unit)

# These go with the Slow suites. Each is long, and a test that stays covers the same feature on
# another preset, in a guest test, or with less work.
string(JOIN : long_forms
  Accuracy.Gzip* Bench.OurIbsDriver* Bench.TimesReal* BrbeCosts.SystemWide* BrbeCosts.WithoutBrbe*
  Intel.OnlyHaswell* Intel.StockAndOurs* Intel.TheStockKernelKnows* MemReport.StockAgrees*
  PerfTool.BothUnits* PerfTool.TheHardwareTest* Runner.ATimeOutAndCtrlC* Against/RandomImages.*
  Each/MemReportOn.PerfShowsEachPageSize* Intel/BranchStacks.*/sapphire_rapids
  Intel/BranchStacks.*/icelake_server Each/MemReportOn.EachChase*/icelake_server AdaptiveCosts.ALarge*
  On/Nodes.*/skylake_server On/OptimisingGuide.*/arm64 Ours/BranchStacks.*vhe
  Each/SpeOn.*/neoverse_n2)
set(long_on_two_cpus On/FalseSharing.*/skylake_server:On/SpeFalseSharing.*/neoverse_n2)
host_tests(system_tests system ${long_forms} LABELS slow)
host_tests(system_tests system ${long_on_two_cpus} LABELS slow PROCESSORS 2)

# Some have threads or guests that must really run at once, and in the last perf has 5 s to start.
set(on_two_cpus On/*FalseSharing.*:Compare.Catches*:SpeLosses.*:*EightRuns*:*TestDataSymbol)
host_tests(system_tests system -Slow*:Build.*:${long_forms}:${on_two_cpus} LABELS system)
host_tests(system_tests system ${on_two_cpus}-${long_on_two_cpus} LABELS system PROCESSORS 2)
# These build in one tree, and some check that it needed little work.
host_tests(system_tests system Build.* LABELS build RESOURCE_LOCK x86_tree)
host_tests(system_tests system SlowBuild.* LABELS slow TIMEOUT ${hours_long} RESOURCE_LOCK x86_tree)
set(slow_on_two_cpus *SlowSoak*:SlowCompare.*:Slow/TenRuns.*:*SlowNewMachine.Builds*:*SpeTestsOfPerf*)
host_tests(system_tests system Slow*-SlowBuild.*:${slow_on_two_cpus} LABELS slow
  TIMEOUT ${hours_long})
host_tests(system_tests system ${slow_on_two_cpus} LABELS slow TIMEOUT ${hours_long} PROCESSORS 2)

include(guest_runs.cmake)

add_test(NAME kunit.x86_64 COMMAND ${CHECKOUT}/scripts/kunit.sh --cpu zen4)
add_test(NAME kunit.arm64 COMMAND ${CHECKOUT}/scripts/kunit.sh --cpu neoverse-v3)
add_test(NAME kunit.arm64_vhe COMMAND ${CHECKOUT}/scripts/kunit.sh --cpu neoverse-v3 --boot vhe)
set_tests_properties(kunit.x86_64 kunit.arm64 kunit.arm64_vhe PROPERTIES
  LABELS kunit FAIL_REGULAR_EXPRESSION "[Ss]kipped|SKIPPED")

foreach(linter checkpatch sparse-x86_64 sparse-arm64 clang-format clang-tidy shellcheck layout docs)
  add_test(NAME lint.${linter} COMMAND ${CHECKOUT}/scripts/lint.sh ${linter})
  set_tests_properties(lint.${linter} PROPERTIES LABELS lint)
endforeach()
set_tests_properties(lint.sparse-x86_64 PROPERTIES RESOURCE_LOCK x86_tree)
set_tests_properties(lint.clang-tidy PROPERTIES COST 900 TIMEOUT 3000)

# fuzz_test(NAME SHORT_RUNS [OPTION...]): an input that crashes is saved in build/logs/.
function(fuzz_test name runs)
  set(fuzzer ${BUILD_DIR}/tests/x86_64/fuzz_${name} -timeout=60 -verbosity=0
    -artifact_prefix=${BUILD_DIR}/logs/fuzz_${name}- ${ARGN})
  add_test(NAME fuzz.${name} COMMAND ${fuzzer} -seed=1 -runs=${runs})
  add_test(NAME fuzz.${name}_for_minutes COMMAND ${fuzzer} -max_total_time=300)
  set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz)
  set_tests_properties(fuzz.${name}_for_minutes PROPERTIES LABELS slow)
endfunction()
fuzz_test(presets 500 -len_control=0 -max_len=2000)
fuzz_test(registers 10000 -len_control=0 -max_len=2000)
fuzz_test(replay 20000 -seed_inputs=${CMAKE_CURRENT_SOURCE_DIR}/guest/amd/ibs-faults.tsv)
add_test(NAME fuzz.threads COMMAND ${BUILD_DIR}/tests/x86_64/race_threads)
set_tests_properties(fuzz.threads PROPERTIES LABELS fuzz)

function(series_test label)
  string(JOIN "." name ${ARGN})
  add_test(NAME series.${name} COMMAND ${CHECKOUT}/scripts/check-series.sh ${ARGN})
  set_tests_properties(series.${name} PROPERTIES LABELS ${label} TIMEOUT ${hours_long})
endfunction()
series_test(series applies linux)
series_test(series checkpatch)
series_test(series sizes)
series_test(slow applies linux-bookworm-security)
series_test(slow applies linux-trixie)
series_test(slow 32-bit i386)
series_test(slow 32-bit arm)
foreach(check each-patch each-option-off clang debian-config kunit)
  series_test(slow ${check} x86_64)
  series_test(slow ${check} arm64)
endforeach()
# These build in one tree, and one that waits for it would leave a core idle.
foreach(check 32-bit.i386 32-bit.arm
    each-patch.x86_64 each-patch.arm64 each-option-off.x86_64 each-option-off.arm64
    clang.x86_64 clang.arm64 debian-config.x86_64 debian-config.arm64)
  set_tests_properties(series.${check} PROPERTIES RESOURCE_LOCK series_tree)
endforeach()

# The patches to mainline. `make test` only reads them, in system.MainlinePatches.
function(mainline_test name)
  add_test(NAME mainline.${name} COMMAND ${ARGN})
  set_tests_properties(mainline.${name} PROPERTIES LABELS slow TIMEOUT ${hours_long})
endfunction()
set(check_mainline ${CHECKOUT}/scripts/check-mainline-series.sh)
foreach(check applies checkpatch)
  mainline_test(${check} ${check_mainline} ${check})
endforeach()
foreach(architecture x86_64 arm64)
  mainline_test(each-patch.${architecture} ${check_mainline} each-patch ${architecture})
endforeach()
file(GLOB sets CONFIGURE_DEPENDS RELATIVE ${CHECKOUT}/patches/mainline ${CHECKOUT}/patches/mainline/?-*)
foreach(set ${sets})
  mainline_test(proofs.${set} proofs --jobs 1 --logs ${BUILD_DIR}/proofs/${set} ${set})
endforeach()
foreach(preset zen4 icelake-server neoverse-v3)
  mainline_test(perfs_tests.${preset} conformance --mainline-patches --cpu ${preset}
    --logs ${BUILD_DIR}/conformance/mainline-${preset})
  set_tests_properties(mainline.perfs_tests.${preset} PROPERTIES TIMEOUT 21600)
endforeach()
