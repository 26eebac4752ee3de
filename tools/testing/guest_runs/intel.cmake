# SPDX-License-Identifier: GPL-2.0-only
# Intel's guest tests. What holds on the stock kernel runs there too, as the model's judge.
set(haswell Pebs.*:PebsFormat2.*:Lbr.*:LegacyLbr.*)
set(skylake Pebs.*:PebsFormat3.*:Lbr.*:LegacyLbr.*)
set(skylake-server Pebs.*:PebsFormat3.*:*PageFields.*)
set(haswell_faults :PebsFault.*:OlderPebsFault.*:PebsFormat2Fault.*)
set(skylake_faults :OrderedDrain.*:PebsFault.*:OlderPebsFault.*:PebsFormat3Fault.*)
foreach(preset haswell skylake skylake-server)
  guest_test(${preset} ${preset} Counters.*:${${preset}}${${preset}_faults} ${big_pages})
endforeach()
guest_test(skylake skylake_on_stock Counters.*:${skylake} --kernel stock)
foreach(preset haswell skylake-server)
  slow_guest_test(${preset} ${preset}_on_stock Counters.*:${${preset}} ${big_pages} --kernel stock)
endforeach()
slow_guest_test(skylake unwinder PebsUnwinder.*)
guest_test(skylake pebs_late_interrupt PebsLateInterrupt.* --skid 1000000)
string(JOIN : stock_faults OrderedDrain.Time* PebsFault.*Elapsed PebsFault.ALarge* PebsFault.User*
  PebsFault.Waiting* PebsFormat3Fault.AGroupRead*)
fails_on_stock(skylake pebs_fault ${stock_faults})
fails_on_stock(haswell pebs_format_2_fault PebsFormat2Fault.A*)
fails_on_stock(skylake pebs_late_interrupt PebsLateInterrupt.* --skid 1000000)
guest_test(skylake pebs_with_options_off ${skylake} ${options_off})

# Adaptive PEBS. The fault suites of format 3 hold for these formats too.
set(adaptive Counters.*:Pebs.*:PebsFormat3.*:AdaptivePebs.*:TopDown.*:*PageFields.*:Lbr.*)
set(icelake-server ${adaptive}:LegacyLbr.*)
set(sapphire-rapids ${adaptive}:ArchitecturalLbr.Types*:SplitLatency.*)
set(icelake-server_lbr AdaptiveLegacyLbr.*)
set(sapphire-rapids_lbr *ArchitecturalLbr.HwIdx*)
set(adaptive_faults OrderedDrain.*:PebsFault.*:PebsFormat3Fault.*:AdaptiveFault.*)
string(JOIN : adaptive_stock_faults OrderedDrain.Time* PebsFault.ALarge* PebsFault.Waiting*
  PebsFormat3Fault.AGroupRead* AdaptiveFault.A* AdaptiveFault.RecordsShrink*
  AdaptiveLegacyLbr.ACall*)
foreach(preset icelake-server sapphire-rapids)
  guest_test(${preset} ${preset} ${${preset}}:${adaptive_faults}:${${preset}_lbr} ${big_pages})
  slow_guest_test(${preset} ${preset}_on_stock ${${preset}} ${big_pages} --kernel stock)
  # On Debian's kernel and a busy host, TLB misses with huge pages can exceed that test's bound.
  guest_test(${preset} ${preset}_on_mainline ${${preset}}-*TlbMisses* ${big_pages} --kernel mainline)
  slow_guest_test(${preset} bpf_on_${preset} AdaptiveBpf.* --kernel debug)
endforeach()
guest_test(icelake-server pebs_bpf AdaptiveBpf.*)
fails_on_stock(icelake-server pebs_bpf AdaptiveBpf.*)
fails_on_stock(icelake-server adaptive_fault ${adaptive_stock_faults})
fails_on_stock(sapphire-rapids adaptive_hw_idx AdaptiveArchitecturalLbr.*)
guest_test(icelake-server adaptive_hotplug AdaptiveHotplug.* --smp 2)
fails_on_stock(icelake-server adaptive_hotplug AdaptiveHotplug.* --smp 2)
fails_on_stock(icelake-server adaptive_size AdaptiveFault.RecordsOfTheWrongSize*)
# In these two the stock drain also warns of what it misreads, which softpmu reports with a status
# of its own. So their output must decide.
set_tests_properties(guest.adaptive_hotplug_fails_on_stock guest.adaptive_size_fails_on_stock
  PROPERTIES LABELS slow PASS_REGULAR_EXPRESSION "a known fault of the stock kernel"
  FAIL_REGULAR_EXPRESSION "failed for another reason")
guest_test(${CMAKE_CURRENT_SOURCE_DIR}/guest/intel/format-5.json pebs_format_5
  Pebs.*:AdaptivePebs.*:OrderedDrain.*)
slow_guest_test(${CMAKE_CURRENT_SOURCE_DIR}/guest/intel/format-5.json pebs_format_5_on_stock
  Pebs.*:AdaptivePebs.* --kernel stock)
guest_test(sapphire-rapids adaptive_with_options_off
  AdaptivePebs.*:AdaptiveArchitecturalLbr.*:AdaptiveFault.RecordsShrink* ${options_off})
