#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# hardware-test.sh [REPORT]: runs the known-answer tests on this machine's own PMU.
# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/lib.sh"

report=${1:-$build/hardware-report.txt}
# Those that need no model, and neither suspend nor write to a device.
suites=(
	Counters SharedSampleData EmptyUserStack Skid KernelPageSize LostRecord RandomEvents
	EachSize/PageFields CodePageSize
	IbsAbi MainlineIbsAbi OurIbsAbi IbsSample IbsL3Filter IbsLoadLatency IbsUser IbsPrecise
	Pebs PebsFormat{2,3} OrderedDrain Lbr LegacyLbr ArchitecturalLbr
	AdaptivePebs SplitLatency TopDown Adaptive{Legacy,Architectural}Lbr BrbeAbi OurBrbe
	AmdLbr AmdLbrFault Spe
	OneWalk ProbingTheKernel IbsFault AmdLbrSnapshot PebsFault PebsFormat{2,3}Fault PebsUnwinder
	AdaptiveFault AdaptiveBpf BrbeFault BrbeSnapshot
)
[[ ${HOTPLUG:-} != 1 ]] || suites+=(AdaptiveHotplug SpeHotplug)
# These need a 1G page or a device, or write to the PMU behind its driver.
left_out='EachSize/*/2:*ADeviceRead*:*ARecordWithoutAStatus*:*OfTheWrongSize*'
# Mainline throttles whole groups, and tells only the leader.
left_out+=':*CollisionsCountTowardsThrottling'
rate=/proc/sys/kernel/perf_event_max_sample_rate
share=/proc/sys/kernel/perf_cpu_time_max_percent
paranoia=/proc/sys/kernel/perf_event_paranoid
# A test that changes one of these puts it back, unless it is interrupted.
switches=(/sys/kernel/mm/transparent_hugepage/enabled /sys/devices/system/cpu/cpu1/online)

# The rate is fixed while the share is 0.
set_limits() { echo 25 >"$share" && echo "$1" >"$rate" && echo "$2" >"$share" && echo "$3" >"$paranoia"; }

describe_machine() {
	echo "Kernel: $(uname -srm)"
	grep -E '^(model name|microcode|CPU (implementer|part|revision))' /proc/cpuinfo | sort -u | tr -s '\t' ' '
	dmesg --notime | grep -E 'Performance Events|AMD IBS|BRBE|hw perfevents' || true
	echo
}

((EUID == 0)) || exec sudo HOTPLUG="${HOTPLUG:-}" "$0" "$@"
use_architecture "$(uname -m | sed s/aarch64/arm64/)"
[[ $arch == arm64 || -e /dev/cpu/0/msr ]] || modprobe msr || die "these tests need CONFIG_X86_MSR"

# The tests use short periods, which the kernel would throttle, and expect upstream's paranoia.
restore="set_limits $(<"$rate") $(<"$share") $(<"$paranoia")"
for switch in "${switches[@]}"; do
	[[ ! -e $switch ]] || restore+="; echo $(sed -E 's/.*\[(.*)\].*/\1/' "$switch") >$switch"
done
# shellcheck disable=SC2064 # the settings as they are now
trap "$restore" EXIT
set_limits 10000000 0 2

{
	describe_machine
	cd "$build/tests/$arch"
	./guest_tests --gtest_filter="$(printf '%s.*:' "${suites[@]}")-$left_out" |
		sed -E -e '/^\[(-|=| RUN )|^Note:|^$|: Skipped$/d' -e "s|$top/||"
} | tee "$report"
