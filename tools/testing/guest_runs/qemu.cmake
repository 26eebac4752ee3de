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

# One CPU patches the scheduler's code, which the other is running.
add_test(NAME guest.code_patching WORKING_DIRECTORY ${BUILD_DIR}/tests/x86_64
  COMMAND softpmu run --smp 2 --timeout 600 -- taskset 1 sh -ec [[
    taskset 2 perf bench sched pipe --loop 100000000 &
    for round in $(seq 40)
    do echo 1 >$0 && echo 0 >$0
    done]] /sys/kernel/tracing/events/sched/sched_switch/enable)
set_tests_properties(guest.code_patching PROPERTIES LABELS guest)
