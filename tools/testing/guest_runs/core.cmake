# SPDX-License-Identifier: GPL-2.0-only
# The perf core's guest tests. On arm64 they share the boots of arm.cmake.
set(core SharedSampleData.*:EmptyUserStack.*:Skid.*)
guest_test(skylake core ${core}:LostRecord.*:OneWalk.*:KernelPageSize.*:RandomEvents.*)
guest_test(skylake core_with_options_off ${core}:LostRecord.* ${options_off})
fails_on_stock(skylake core ${core}:LostRecord.*:OneWalk.*)
fails_on_stock(neoverse-v3 core_on_arm64
  KernelPageSize.*:ProbingTheKernel.GivesThePageSize*:KvmSkid.* --boot vhe)
foreach(preset zen5 haswell icelake-server sapphire-rapids)
  guest_test(${preset} random_events_on_${preset} RandomEvents.*)
endforeach()
foreach(preset zen5 haswell skylake icelake-server sapphire-rapids neoverse-v3)
  guest_test(${preset} many_random_events_on_${preset} ManyRandomEvents.*)
endforeach()
