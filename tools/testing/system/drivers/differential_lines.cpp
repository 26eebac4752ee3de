// SPDX-License-Identifier: GPL-2.0-only
#include "system/drivers/differential_lines.h"

namespace softpmu::testing {

// Each program does a fixed amount of work. `record` leaves out the slowest steps of perf record.
const char* const kLinePrelude = R"sh(
spin="$workload count 3000000"
long_spin="$workload count 30000000"
misses="$workload chase 4 60000 4096"
# The conversion is work for dd itself. Without it, most samples would skid into the kernel.
calls="dd if=/dev/zero of=/dev/null bs=256 count=8000 conv=ucase"
clears="dd if=/dev/zero of=/dev/null bs=64k count=100"
record="perf record --no-buildid --no-buildid-cache --no-bpf-event"
stat="perf stat -x; -o counts"

# Root's perf would spend most of its time in reading the kernel's symbols, which few lines need.
restrict_symbols() { [ "$(id -u)" != 0 ] || echo "$1" >/proc/sys/kernel/kptr_restrict; }
restrict_symbols 2
with_kernel_symbols() {
  restrict_symbols 0
  "$@"
  status=$?
  restrict_symbols 2
  return $status
}

# attach PERF_COMMAND...: adds the ID of a process that starts to spin once perf is ready.
attach() {
  pipes=$(mktemp -d) && mkfifo "$pipes/go" "$pipes/done" || return
  (read -r _ <"$pipes/go" && exec $spin >"$pipes/done") &
  # When the process ends first, perf tries to end this command, and would take on its status.
  "$@" $! -- sh -c 'trap "" TERM; echo >"$0/go"; cat "$0/done"' "$pipes"
  status=$?
  kill $! 2>/dev/null
  return $status
}
)sh";

namespace {

// Two precise events may have to take turns, by time, on one counter or unit. In such a line they
// have the same name and period, so that their samples are added up.
using Lines = std::vector<PerfLine>;

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

Lines defaults() {
  return {
      {"with_kernel_symbols perf record $long_spin", Output::TimedSamples},
      {"$record -g $long_spin", Output::TimedSamples},
      {"$record -F 4000 -e cycles:Pu $long_spin", Output::TimedSamples},
      {"$record -e cycles $long_spin", Output::TimedSamples},
      {"$record -c 10007 $misses"},
      {"$record -c 2003 --all-user $calls"},
      {"$record -c 10007 -d --data-page-size --code-page-size $spin"},
      {"$record -c 10007 --phys-data $spin"},
      {"$record -c 10007 -W -R --sample-cpu -s $spin"},
      {"$record -c 10007 --intr-regs --user-regs $spin"},
      {"$record -c 10007 -z $spin"},
      {"$record -c 10007 -o - $spin >pipe.data"},
      {"$record -c 10007 --per-thread $spin"},
      {"$record -c 10007 sh -c \"$spin & $spin; wait\""},
      {"$record -c 10007 -a $spin"},
  };
}

Lines single_events() {
  return {
      {"$record -c 10007 -e cycles:pp $spin"},
      {"$record -c 10007 -e cycles:upp $spin"},
      {"$record -c 10007 -e cycles:PH $spin"},
      {"$record -c 10007 -e cycles:PuD $spin"},
      {"$record -c 10007 -e instructions:Pu $spin"},
      {"$record -c 10007 -e branches:u $spin"},
      // A period too short for IBS. The loop outweighs the program's start, whose cycles vary, but
      // stays under the 4,000 samples after which the kernel throttles until its next tick.
      {"$record -c 139 -e cycles:Pu $workload count 300000"},
      {"with_kernel_symbols perf record -c 2003 -e cycles:Pk $clears"},
      {"$record -c 1 -e page-faults -d $misses"},
      {"$record -c 10007 -e cycles:Pu,instructions:u $spin"},
      {"$record -e cycles/period=10007/Pu,cycles/period=10007/Pu $spin"},
      {"$record -c 10007 -e cycles:Pu -b $spin"},
      {"$record -c 10007 -e branches:u -j any_call,u $spin"},
  };
}

Lines groups() {
  return {
      {"$record -c 10007 -e '{cycles:P,instructions}' $spin"},
      // A counter that overflows in another's NMI blames the program, where IBS blames the handler.
      // A long period keeps such samples few.
      {"$record -c 100003 -e '{cycles:PH,instructions:H}' $long_spin"},
      {"$record -c 10007 -e '{cycles:P,branches}:u' $spin"},
      {"$record -c 10007 -e '{instructions:u,cycles:Pu}' $spin"},
      {"$record -c 10007 -e '{cycles,instructions,branches}:Pu' $spin"},
      {"$record -c 10007 -e '{cycles:Pu,instructions:u}:D' $spin"},
      {"$record -c 10007 -e '{cycles:Pu,instructions:u}:W' $spin"},
      {"$record -c 10007 -e '{cycles:Pu,branches:u},{cycles:Pu,branches:u}' $spin"},
      {"$record -c 10007 -e '{cycles:Pu,page-faults/period=1/}' $misses"},
      {"$record -c 10007 -e '{dummy:u,cycles:Pu,instructions:u}' $spin"},
      {"$record -e '{cycles:Pu,instructions:u}' $long_spin", Output::TimedSamples},
  };
}

Lines leader_sampling() {
  return {
      {"$record -c 10007 -e '{cycles,instructions}:S' $spin"},
      {"$record -c 10007 -e '{cycles:Pu,instructions:u,branches:u}:S' $spin"},
      {"$record -c 10007 -e '{instructions:u,cycles:Pu}:S' $spin"},
      {"$record -c 10007 -e '{cycles:Pu,branches:u}:S' -g --user-callchains $spin"},
      {"$record -c 10007 -e cycles:PuS $spin"},
      {"$record -e '{cycles:Pu,instructions:u}:S' $long_spin", Output::TimedSamples},
  };
}

Lines call_graphs() {
  return {
      {"$record -c 10007 -g $spin"},
      {"$record -c 10007 -e cycles:Pu --call-graph fp,4 --user-callchains $spin"},
      {"$record -c 20011 --call-graph dwarf,512 --user-callchains $spin"},
      {"$record -c 10007 -e cycles:u --call-graph lbr $spin"},
      {"$record -c 2003 -e cycles:Pu -g --user-callchains $calls"},
  };
}

Lines attaching() {
  return {
      {"attach $record -c 10007 -t"},
      {"attach $record -c 10007 -e cycles:Pu -g --user-callchains -p"},
      {"attach $record -c 10007 -e '{cycles:Pu,instructions:u}:S' -p"},
      {"attach $stat -e cycles:u,instructions:u -p", Output::Counts},
  };
}

Lines two_profilers() {
  return {
      {"$record -c 10007 -e cycles:Pu -o a.data $record -c 10007 -e cycles:Pu -o b.data $spin",
       Output::SharedSamples},
      {"$record -c 10007 -e cycles:Pu -o a.data $record -c 10007 -e cycles:u -o b.data $spin"},
      {"$record -c 10007 -e cycles:Pu -a -o a.data $record -c 10007 -e cycles:Pu -o b.data $spin",
       Output::SharedSamples},
      {"$record -e cycles:Pu -o a.data $record -e cycles:u -o b.data $long_spin",
       Output::TimedSamples},
      {"$stat -e instructions:u $record -c 10007 $spin"},
  };
}

Lines counting() {
  return {
      {"$stat $long_spin", Output::Counts},
      {"$stat -e '{cycles:Pu,instructions:u}' $spin", Output::Counts},
      {"$stat -r 2 -e cycles:u,instructions:u,branch-misses:u $spin", Output::Counts},
  };
}

Lines amd_only() {
  return {
      {"$record -c 10000 -e ibs_op// -d -W $spin"},
      {"$record -c 10000 -e ibs_fetch/rand_en=1/ -R $spin"},
      {"$record -c 10007 -e '{r0c1:Pu,r076:Pu}' $spin"},
      {"$record -c 10000 -e ibs_op/cnt_ctl=1/ -o a.data $record -c 10007 -e cycles:Pu -o b.data "
       "$spin"},
      {"$record -e cycles:Pu -o a.data $record -e cycles:Pu -o b.data $long_spin",
       Output::TimedSamples},
      {"perf mem record -c 10000 -- $misses"},
  };
}

Lines amd_with_lbr() {
  return {
      {"$record -c 10007 -b $spin"},
      {"$record -c 10007 -j any_call,u -e '{cycles:u,instructions:u}' $calls"},
      {"$record -c 10007 -b -o a.data $record -c 10007 -j cond,u -o b.data $spin"},
  };
}

Lines intel_only() {
  return {
      {"$record -c 10007 -e cycles:uppp $spin"},
      {"$record -c 10007 -e instructions:upp,branches:upp $spin"},
      {"$record -c 10007 -e branches:upp -b -o a.data $record -c 10007 -e cycles:upp -o b.data "
       "$spin"},
      // The buffer holds the whole recording. A smaller one overflows while perf waits for the CPU.
      {"$record -m 4M -c 101 -e mem_inst_retired.all_loads:upp -d $misses"},
      {"perf mem record -m 4M -c 101 -- $misses"},
  };
}

Lines adaptive_only() {
  return {
      {"$record -c 10007 -e instructions:uppp -I $spin"},
      {"$record -c 10007 -e cycles:upp --call-graph lbr $spin"},
      {"$record -c 10007 -e cycles:upp -b -d -W $spin"},
      {"$stat -e '{slots,topdown-retiring,topdown-be-bound,instructions}:u' $spin", Output::Counts},
  };
}

Lines arm_only() {
  return {
      {"$record -c 10007 -e cpu_cycles:u,inst_retired:u $spin"},
      {"$record -c 101 -e l1d_cache_refill:u $misses"},
      {"$record -c 10007 -e '{br_retired:u,cpu_cycles:u}:S' $spin"},
  };
}

}  // namespace

std::vector<PerfLine> few_lines() {
  return {
      {"$record -c 10007 -e '{cycles:P,instructions}:S' $spin"},
      {"$record -c 10007 -e '{cycles:Pu,instructions:u}' -g --user-callchains $spin"},
      {"$record -c 10007 -o a.data $record -c 10007 -o b.data $spin", Output::SharedSamples},
      {"$record $long_spin", Output::TimedSamples},
      {"attach $record -c 10007 -p"},
  };
}

std::vector<PerfLine> all_lines(const std::string& preset) {
  Lines lines = few_lines();
  for (const auto kind : {defaults, single_events, groups, leader_sampling, call_graphs, attaching,
                          two_profilers, counting}) {
    append(lines, kind());
  }
  append(lines, preset.starts_with("zen")        ? amd_only()
                : preset.starts_with("neoverse") ? arm_only()
                                                 : intel_only());
  if (preset == "zen4") {
    append(lines, amd_with_lbr());
  }
  if (preset == "icelake-server" || preset == "sapphire-rapids") {
    append(lines, adaptive_only());
  }
  return lines;
}

}  // namespace softpmu::testing
