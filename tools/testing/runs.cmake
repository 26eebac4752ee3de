# SPDX-License-Identifier: GPL-2.0-only
# What ctest runs.
include(GoogleTest)

function(host_tests program prefix filter)
  gtest_discover_tests(${program} TEST_PREFIX ${prefix}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    TEST_FILTER ${filter} PROPERTIES ${ARGN})
endfunction()

host_tests(unit_tests unit * LABELS unit)
host_tests(system_tests system -Slow*:Build.*:*PerfsBranchTest* LABELS system)
# The longest test goes first, so that the others run beside it.
host_tests(system_tests system Ours/PerfsBranchTest* LABELS system COST 1000)
host_tests(system_tests system Build.* LABELS build RESOURCE_LOCK x86_tree)
host_tests(system_tests system Slow* LABELS slow)

# guest_test(ARCHITECTURE NAME FILTER [SOFTPMU_OPTION...]): runs some of guest_tests in one boot.
set(cpu_x86_64 zen4)
set(cpu_arm64 neoverse-v3)
function(guest_test architecture name filter)
  add_test(NAME guest.${name} WORKING_DIRECTORY ${BUILD_DIR}/tests/${architecture}
    COMMAND softpmu run --cpu ${cpu_${architecture}} --timeout 300 ${ARGN}
      -- ./guest_tests --gtest_filter=${filter})
  set(label guest)
  if("${ARGN}" MATCHES "mainline|options-off")
    set(label slow)
  endif()
  set_tests_properties(guest.${name} PROPERTIES
    LABELS ${label} FAIL_REGULAR_EXPRESSION "SKIPPED;Running 0 tests")
endfunction()

guest_test(x86_64 amd_counters Counters.*)
guest_test(x86_64 ibs_abi *IbsAbi.*)
guest_test(x86_64 ibs_abi_on_stock IbsAbi.* --kernel stock)
guest_test(x86_64 ibs_sample IbsSample.*)
guest_test(x86_64 ibs_unit IbsUnit.* --smp 2)
guest_test(x86_64 page_fields *PageFields.*:CodePageSize.*:SoftwareEvent.*
  --memory 5G --append "hugepagesz=1G hugepages=1")
guest_test(x86_64 hardware_not_walk Unmapped.* --skid 2000000)
guest_test(x86_64 walk_on_stock UnmappedOnStock.* --skid 2000000 --kernel stock)
set(options_off --kernel ${LIB_DIR}/x86_64/options-off/bzImage)
guest_test(x86_64 ibs_abi_with_options_off IbsAbi.*:SoftwareEvent.* ${options_off})
guest_test(x86_64 walk_with_options_off UnmappedOnStock.* --skid 2000000 ${options_off})

set(brbe_suites BrbeAbi.*:OurBrbe.*:BrbeFault.*:BrbeSnapshot.*)
guest_test(arm64 arm_counters Counters.*)
guest_test(arm64 brbe_el1 ${brbe_suites})
guest_test(arm64 brbe_vhe ${brbe_suites}:BrbeKvm.* --boot vhe)
guest_test(arm64 brbe_nvhe ${brbe_suites}:BrbeKvm.* --boot nvhe)
guest_test(arm64 brbe_nmi ${brbe_suites} --append irqchip.gicv3_pseudo_nmi=1)
guest_test(arm64 brbe_protected_kvm BrbeKvm.* --boot nvhe --append kvm-arm.mode=protected)
guest_test(arm64 brbe_protected_hvhe BrbeKvm.* --boot vhe --append kvm-arm.mode=protected)
guest_test(arm64 brbe_absent BrbeAbsent.* --branch-records 0)
guest_test(arm64 brbe_mixed BrbeMixed.* --boot vhe --smp 5 --branch-records 0,8,16,32,64)
guest_test(arm64 brbe_abi_on_mainline BrbeAbi.* --kernel mainline --boot vhe)

add_test(NAME kunit.x86_64 COMMAND ${CHECKOUT}/scripts/kunit.sh --cpu zen4)
add_test(NAME kunit.arm64 COMMAND ${CHECKOUT}/scripts/kunit.sh --cpu neoverse-v3)
add_test(NAME kunit.arm64_vhe COMMAND ${CHECKOUT}/scripts/kunit.sh --cpu neoverse-v3 --boot vhe)
set_tests_properties(kunit.x86_64 kunit.arm64 kunit.arm64_vhe PROPERTIES
  LABELS kunit FAIL_REGULAR_EXPRESSION "[Ss]kipped|SKIPPED")

foreach(linter checkpatch sparse-x86_64 sparse-arm64 arm32 clang-format clang-tidy shellcheck docs)
  add_test(NAME lint.${linter} COMMAND ${CHECKOUT}/scripts/lint.sh ${linter})
  set_tests_properties(lint.${linter} PROPERTIES LABELS lint)
endforeach()
set_tests_properties(lint.arm32 PROPERTIES LABELS slow)
set_tests_properties(lint.sparse-x86_64 PROPERTIES RESOURCE_LOCK x86_tree)
set_tests_properties(lint.clang-tidy PROPERTIES COST 900)
