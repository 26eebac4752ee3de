# SPDX-License-Identifier: GPL-2.0-only
# Which of guest_tests run on which machine.

# guest_test(PRESET NAME FILTER [SOFTPMU_OPTION...]): runs some of guest_tests in one boot.
function(guest_test preset name filter)
  set(architecture x86_64)
  if(preset STREQUAL neoverse-v3)
    set(architecture arm64)
  endif()
  add_test(NAME guest.${name} WORKING_DIRECTORY ${BUILD_DIR}/tests/${architecture}
    COMMAND softpmu run --cpu ${preset} --timeout 900 ${ARGN}
      -- ./guest_tests --gtest_filter=${filter})
  set(label guest)
  if("${architecture} ${filter} ${ARGN}" MATCHES "mainline|options-off|^arm64.*stock|Minute|Many")
    set(label slow)
  endif()
  set_tests_properties(guest.${name} PROPERTIES
    LABELS ${label} FAIL_REGULAR_EXPRESSION "SKIPPED;Running 0 tests")
endfunction()

# As guest_test(), but each of the tests must fail on the stock kernel.
function(fails_on_stock preset name filter)
  guest_test(${preset} ${name}_fails_on_stock ${filter} --kernel stock ${ARGN})
  set_tests_properties(guest.${name}_fails_on_stock PROPERTIES
    PASS_REGULAR_EXPRESSION "PASSED  . 0 tests")
endfunction()

set(big_pages --memory 5G --append "hugepagesz=1G hugepages=1")
set(options_off --kernel ${LIB_DIR}/x86_64/options-off/bzImage)

guest_test(zen4 memory_map MemoryMap.* --smp 2)

# The core
set(core SharedSampleData.*:EmptyUserStack.*:Skid.*)
guest_test(skylake core ${core}:LostRecord.*:KernelPageSize.*)
guest_test(neoverse-v3 core_on_arm64 ${core}:KernelPageSize.*)
guest_test(skylake core_with_options_off ${core}:LostRecord.* ${options_off})
fails_on_stock(skylake core ${core}:LostRecord.*)
fails_on_stock(neoverse-v3 kernel_page_size KernelPageSize.*)
foreach(preset zen5 haswell skylake sapphire-rapids neoverse-v3)
  guest_test(${preset} random_events_on_${preset} RandomEvents.*)
  guest_test(${preset} many_random_events_on_${preset} ManyRandomEvents.*)
endforeach()

# AMD
set(ibs_abi IbsAbi.*:MainlineIbsAbi.*:OurIbsAbi.*)
set(ibs_pages *PageFields.*:CodePageSize.*)
guest_test(zen4 amd_counters Counters.*)
guest_test(zen4 ibs_abi ${ibs_abi})
guest_test(zen4 ibs_abi_on_stock IbsAbi.* --kernel stock)
guest_test(zen4 ibs_sample IbsSample.*:IbsL3Filter.*)
guest_test(zen4 ibs_unit IbsUnit.* --smp 2)
guest_test(zen4 ibs_fault IbsFault.*:IbsForeignNmi.*)
guest_test(zen4 page_fields ${ibs_pages}:SoftwareEvent.* ${big_pages})
foreach(preset zen2 zen3 zen5)
  guest_test(${preset} ${preset} ${ibs_abi}:Counters.*:IbsSample.*:IbsUnit.Sam*:${ibs_pages}
    --smp 2 ${big_pages})
  guest_test(${preset} ${preset}_on_stock IbsAbi.*:IbsSample.A* --kernel stock)
endforeach()
guest_test(zen2 zen1 ${ibs_abi}:IbsSample.A* --cpu-id 17:01)
guest_test(zen5 zen6 ${ibs_abi}:IbsSample.A* --cpu-id 1a:50:9fbff)
guest_test(zen5 zen6_on_mainline IbsSample.A*-*Device* --cpu-id 1a:50:9fbff --kernel mainline)
guest_test(zen5 ibs_filters IbsLoadLatency.*:IbsL3Filter.*)
guest_test(zen5 ibs_abi_on_mainline MainlineIbsAbi.*:IbsLoadLatency.* --kernel mainline)
guest_test(zen4 hardware_not_walk Unmapped.* --skid 2000000)
guest_test(zen4 walk_on_stock UnmappedOnStock.* --skid 2000000 --kernel stock)
guest_test(zen4 ibs_abi_with_options_off IbsAbi.*:SoftwareEvent.* ${options_off})
guest_test(zen4 walk_with_options_off UnmappedOnStock.* --skid 2000000 ${options_off})
guest_test(zen4 ibs_user IbsUser.* --inject stale-data,invalid-rip)
set(replay --replay ${CMAKE_CURRENT_SOURCE_DIR}/guest/ibs-faults.tsv)
guest_test(zen3 ibs_replayed_on_zen3 IbsReplayed.*:IbsReplayedOnZen3.* ${replay})
guest_test(zen5 ibs_replayed_on_zen5 IbsReplayed.*:IbsReplayedOnZen5.* ${replay})
foreach(fault late-nmi empty-nmi shared-nmi stop-race stale-data invalid-rip)
  guest_test(zen4 inject_${fault} IbsInjected.ForSeconds --inject ${fault})
  guest_test(zen4 inject_${fault}_for_a_minute IbsInjected.ForAMinute --inject ${fault})
endforeach()
fails_on_stock(zen4 stop-race IbsInjected.ForSeconds --inject stop-race)
guest_test(zen2 inject_every_nmi_fault IbsInjected.ForSeconds
  --inject late-nmi,empty-nmi,shared-nmi,stop-race)
fails_on_stock(zen4 ibs_fault IbsFault.*:IbsForeignNmi.*:IbsSample.Mode*-*Longest*:*StoppingClears*)
fails_on_stock(zen5 ibs_replayed IbsReplayed.ADevice*:IbsReplayed.AnUncached*:IbsReplayedOnZen5.*
  ${replay})
fails_on_stock(zen3 empty_fetches IbsReplayedOnZen3.Empty* ${replay})

# Intel. What holds on the stock kernel runs there too, as the model's judge.
set(haswell Pebs.*:PebsFormat2.*:Lbr.*:LegacyLbr.*)
set(skylake Pebs.*:PebsFormat3.*:Lbr.*:LegacyLbr.*)
set(skylake-server Pebs.*:PebsFormat3.*:*PageFields.*)
set(sapphire-rapids Lbr.*:ArchitecturalLbr.*)
foreach(preset haswell skylake skylake-server sapphire-rapids)
  guest_test(${preset} ${preset} Counters.*:${${preset}} ${big_pages})
  guest_test(${preset} ${preset}_on_stock Counters.*:${${preset}} ${big_pages} --kernel stock)
endforeach()
guest_test(skylake ordered_drain OrderedDrain.*)
guest_test(skylake pebs_fault_format_3 PebsFault.*:PebsFormat3Fault.*)
guest_test(haswell pebs_fault_format_2 PebsFault.*:PebsFormat2Fault.*)
guest_test(skylake pebs_late_interrupt PebsLateInterrupt.* --skid 1000000)
fails_on_stock(skylake pebs_fault
  OrderedDrain.Time*:PebsFault.*Elapsed:PebsFault.ALarge*:PebsFault.User*:PebsFault.Waiting*)
fails_on_stock(skylake pebs_format_3_fault PebsFormat3Fault.AGroupRead*)
fails_on_stock(haswell pebs_format_2_fault PebsFormat2Fault.A*)
fails_on_stock(skylake pebs_late_interrupt PebsLateInterrupt.* --skid 1000000)
guest_test(skylake pebs_with_options_off ${skylake} ${options_off})

# Arm
set(brbe_suites BrbeAbi.*:OurBrbe.*:BrbeFault.*:BrbeSnapshot.*)
guest_test(neoverse-v3 arm_counters Counters.*)
guest_test(neoverse-v3 brbe_el1 ${brbe_suites})
guest_test(neoverse-v3 brbe_vhe ${brbe_suites}:BrbeKvm.* --boot vhe)
guest_test(neoverse-v3 brbe_nvhe ${brbe_suites}:BrbeKvm.* --boot nvhe)
guest_test(neoverse-v3 brbe_nmi ${brbe_suites} --append irqchip.gicv3_pseudo_nmi=1)
guest_test(neoverse-v3 brbe_protected_kvm BrbeKvm.* --boot nvhe --append kvm-arm.mode=protected)
guest_test(neoverse-v3 brbe_protected_hvhe BrbeKvm.* --boot vhe --append kvm-arm.mode=protected)
guest_test(neoverse-v3 brbe_absent BrbeAbsent.* --branch-records 0)
guest_test(neoverse-v3 brbe_mixed BrbeMixed.* --boot vhe --smp 5 --branch-records 0,8,16,32,64)
guest_test(neoverse-v3 brbe_abi_on_mainline BrbeAbi.* --kernel mainline --boot vhe)
