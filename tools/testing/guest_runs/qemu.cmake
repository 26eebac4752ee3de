# SPDX-License-Identifier: GPL-2.0-only
# Guest tests of QEMU's patches, and of what the model sees through them.

# With two CPUs, QEMU makes atomic accesses in helpers. Prefetching would hide misses.
set(x86_accesses AccessTable.*:WideAccess.*:MaskedLoad.*)
guest_test(zen4 qemu_on_zen4 ${x86_accesses}:MemoryMap.*:ResumeFlag.* --no-prefetch --smp 2)
guest_test(haswell qemu_on_haswell ${x86_accesses} --no-prefetch)
guest_test(skylake-server qemu_on_skylake-server ${x86_accesses} --no-prefetch)
guest_test(neoverse-v3 qemu_on_arm64 AccessTable.*:Sve.*:Mops.* --no-prefetch)
guest_test(neoverse-v3 qemu_on_two_arm64_cpus AccessTable.* --no-prefetch --smp 2)

foreach(preset zen4 skylake neoverse-v3)
  guest_test(${preset} shortcuts_on_${preset} ChangedCode.*:Both/CountsInPlace.* --smp 2)
endforeach()
