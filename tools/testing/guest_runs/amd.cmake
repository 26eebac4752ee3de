# SPDX-License-Identifier: GPL-2.0-only
# AMD's guest tests. `make test` runs nearly all of them on zen4, and on the other presets those
# that differ by generation. The tests of ibs_nmi_test.cpp cannot share a boot with one that
# needs a clean log or makes a counter overflow.
set(ibs_abi IbsAbi.*:MainlineIbsAbi.*:OurIbsAbi.*)
set(ibs_pages *PageFields.*:CodePageSize.*)
set(ibs_briefly IbsAbi.*:*IbsAbi.Sysfs*:OurIbsAbi.AFilter*:IbsSample.AKnown*:CodePageSize.*)
set(ibs_long IbsUnit.Stopping*:IbsL3Filter.*:MainlineIbsAbi.Swfilt*)
set(replay --replay ${CMAKE_CURRENT_SOURCE_DIR}/guest/amd/ibs-faults.tsv)

guest_test(zen4 zen4
  Counters.*:${ibs_abi}:IbsSample.*:IbsUnit.*:IbsFault.*:IbsPrecise*-${ibs_long} --smp 2)
slow_guest_test(zen4 zen4_at_length ${ibs_long} --smp 2)
guest_test(zen4 page_fields ${ibs_pages}:SoftwareEvent.* ${big_pages})
guest_test(zen4 hardware_not_walk Unmapped.* --skid 2000000)
# In the default skid a wide core gets past the return from the handler, and the storm dies down.
guest_test(zen4 nmi_storm AmdNmiStorm.* --skid 16)
guest_test(zen4 ibs_foreign_nmi IbsForeignNmi.*:IbsNmiBurst.*)

# Before Zen 4, the core counters have another interrupt handler.
guest_test(zen2 zen2_briefly ${ibs_briefly}:IbsUnit.SamplesTimes*:IbsPrecise.A*)
guest_test(zen3 zen3_briefly ${ibs_briefly})
guest_test(zen5 zen5_briefly ${ibs_briefly}:IbsLoadLatency.*)
foreach(preset zen2 zen3 zen5)
  slow_guest_test(${preset} ${preset}
    ${ibs_abi}:Counters.*:IbsSample.*:IbsUnit.Sam*:IbsPrecise*:${ibs_pages} --smp 2 ${big_pages})
  slow_guest_test(${preset} ${preset}_on_stock IbsAbi.*:IbsSample.A* --kernel stock)
endforeach()
slow_guest_test(zen5 ibs_filters IbsL3Filter.*)
slow_guest_test(zen2 zen1 ${ibs_abi}:IbsSample.A* --cpu-id 17:01)
slow_guest_test(zen5 zen6 ${ibs_abi}:IbsSample.A* --cpu-id 1a:50:9fbff)

guest_test(zen3 ibs_replayed_on_zen3 IbsReplayed.*:IbsReplayedOnZen3.* ${replay})
guest_test(zen5 ibs_replayed_on_zen5 IbsReplayed.*:IbsReplayedOnZen5.* ${replay})

guest_test(zen4 ibs_user IbsInjected.ForSeconds:IbsUser.* --inject stale-data,invalid-rip)
guest_test(zen4 inject_external-nmi IbsExternalNmi.* --inject external-nmi)
guest_test(zen4 inject_nmis_after_stops IbsInjected.ForSeconds --inject late-nmi,empty-nmi)
guest_test(zen2 inject_every_nmi_fault IbsInjected.ForSeconds:IbsPreciseRaces.*
  --inject late-nmi,empty-nmi,shared-nmi,stop-race)
foreach(fault late-nmi empty-nmi shared-nmi stop-race stale-data invalid-rip)
  guest_test(zen4 inject_${fault}_for_a_minute IbsInjected.ForAMinute --inject ${fault})
endforeach()

guest_test(zen4 ibs_abi_on_stock IbsAbi.*:IbsNmiBurst.* --kernel stock)
guest_test(zen4 walk_on_stock UnmappedOnStock.* --skid 2000000 --kernel stock)
guest_test(zen5 ibs_abi_on_mainline MainlineIbsAbi.*:IbsLoadLatency.* --kernel mainline)
guest_test(zen5 zen6_on_mainline IbsSample.A*-*Device* --cpu-id 1a:50:9fbff --kernel mainline)
guest_test(zen4 ibs_abi_with_options_off IbsAbi.*:SoftwareEvent.* ${options_off})
guest_test(zen4 walk_with_options_off UnmappedOnStock.* --skid 2000000 ${options_off})

fails_on_stock(zen4 ibs_fault IbsFault.*:IbsForeignNmi.*:IbsSample.Mode*-*Longest*:*StoppingClears*)
fails_on_stock(zen4 stop-race IbsInjected.ForSeconds --inject stop-race)
fails_on_stock(zen4 external-nmi IbsExternalNmi.* --inject external-nmi)
fails_on_stock(zen5 ibs_replayed IbsReplayed.ADevice*:IbsReplayed.AnUncached*:IbsReplayedOnZen5.*
  ${replay})
fails_on_stock(zen3 empty_fetches IbsReplayedOnZen3.Empty* ${replay})

# LBR v2. What holds on the stock kernel runs there too, as the model's judge.
set(amd_lbr Lbr.*:AmdLbr.*:PlantedAmdLbr.*)
guest_test(zen4 amd_lbr ${amd_lbr}:AmdLbrFault.*:RandomAmdLbrEvents.*)
guest_test(zen4 amd_lbr_on_stock ${amd_lbr} --kernel stock)
fails_on_stock(zen4 amd_lbr AmdLbrFault.*)
slow_guest_test(zen5 amd_lbr_on_zen5 ${amd_lbr}:AmdLbrFault.*)
guest_test(zen4 amd_lbr_snapshot_on_ours AmdLbrSnapshot.*)
fails_on_stock(zen4 amd_lbr_snapshot AmdLbrSnapshot.*)
slow_guest_test(zen4 amd_lbr_snapshot AmdLbrSnapshot.* --kernel debug)
guest_test(zen4 amd_lbr_on_mainline ${amd_lbr} --kernel mainline)
