// SPDX-License-Identifier: GPL-2.0-only
#include "plugin/twin.h"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "plugin/accesses.h"

namespace softpmu {
namespace {

class Twin final : public Monitor {
 public:
  Twin(const PluginArguments& arguments, Core& original)
      : original_(original),
        fabric_(arguments.preset->memory),
        core_(arguments.preset->core_design(arguments.model.prefetch), fabric_, 0, *this),
        report_(arguments.twin_report) {
    if (!report_) {
      throw std::runtime_error(fmt::format("cannot write '{}'", arguments.twin_report));
    }
    core_.memory().forgo_shortcuts();
  }

  void catch_up(const Block& /*next*/) override {}
  Core& core() { return core_; }

  void write_report() {
    // A PMU may have had the original retire part of its last block.
    original_.release_block();
    core_.release_block();
    report_ << "calls " << original_.access_calls() << '\n';
    for (unsigned number = 0; number < static_cast<unsigned>(Event::Count); ++number) {
      const auto event = static_cast<Event>(number);
      // These two depend on how the guest has programmed the PMU.
      if (event != Event::LoggedBranches && event != Event::SlowLoads) {
        report_ << fmt::format("{} {} {}\n", number, original_.tally()[event],
                               core_.tally()[event]);
      }
    }
    report_.flush();
  }

 private:
  Core& original_;
  Fabric fabric_;
  Core core_;
  std::ofstream report_;
};

// Never freed: vCPU threads outlive static destructors.
Twin* the_twin = nullptr;

Core& twin_core(unsigned /*vcpu*/) { return the_twin->core(); }
using Callbacks = AccessCallbacks<twin_core>;

void on_block(unsigned vcpu, void* block) {
  twin_core(vcpu).begin_block(*static_cast<const Block*>(block), *qemu_plugin_hw_block_pc(),
                              kCodeWalk);
}

}  // namespace

void create_twin(const PluginArguments& arguments, Core& original) {
  if (the_twin != nullptr) {
    throw std::runtime_error(
        "twin= needs a machine with one CPU, since races would tell them apart");
  }
  the_twin = new Twin(arguments, original);
  std::atexit([] { the_twin->write_report(); });
}

Core* twin() { return the_twin != nullptr ? &the_twin->core() : nullptr; }

void instrument_for_twin(qemu_plugin_tb* tb, Block& block) {
  qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_NO_REGS, &block);
  for (size_t index = 0; index < block.count; ++index) {
    Callbacks::instrument(qemu_plugin_tb_get_insn(tb, index), site_at(index),
                          block.instructions[index]);
  }
}

void report_range_to_twin(qemu_plugin_meminfo_t info, uint64_t addr, int64_t size, bool store) {
  Callbacks::on_range(0, info, addr, size, store);
}

}  // namespace softpmu
