// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "model/intel_counters.h"
#include "model/statistics.h"
#include "model/x86_machine.h"

namespace softpmu {

/// The debug store area and the assist that writes PEBS records of format 2 or 3 into it. One
/// record serves all the counters that an instruction triggers. Not modelled: BTS, TSX, and the
/// time and cache misses of the assist itself.
class Pebs {
 public:
  static constexpr uint32_t kAreaMsr = 0x600;

  Pebs(unsigned format, IntelCounters& counters, const MemorySystem& memory, IntelMachine& machine,
       Statistics& statistics)
      : format_(format),
        counters_(counters),
        memory_(memory),
        machine_(machine),
        statistics_(statistics) {}

  [[nodiscard]] uint64_t area() const { return area_; }
  void set_area(uint64_t addr) { area_ = addr; }

  /// Says whether the buffer has reached its threshold. If it is full or out of reach, nothing
  /// happens, and the counters stay armed.
  bool assist(uint64_t triggers, const RetiredOp& op, uint64_t next_pc);

  [[nodiscard]] uint64_t records_in_buffer() const;

 private:
  struct DataFields {
    uint64_t address = 0;
    uint64_t source = 0;
    uint64_t latency = 0;
  };

  [[nodiscard]] DataFields data_fields(uint64_t triggers, const RetiredOp& op) const;
  [[nodiscard]] size_t record_words() const { return format_ == 2 ? 24 : 25; }

  unsigned format_;
  IntelCounters& counters_;
  const MemorySystem& memory_;
  IntelMachine& machine_;
  Statistics& statistics_;
  uint64_t area_ = 0;
};

}  // namespace softpmu
