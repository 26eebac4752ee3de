// SPDX-License-Identifier: GPL-2.0-only
// A KVM guest beside a host that samples. These need --boot vhe or nvhe.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "guest/arm/spe_event.h"
#include "guest/support/branch_event.h"
#include "guest/support/stock_fault.h"

// The guest's page. It reports by storing to address 0, where it has no memory. A test may put an
// instruction in its slot; any exception at EL1 reports its syndrome. For EL0 there is also a loop
// of system calls, each of which outlasts an interrupt's skid.
asm(R"(
  .section .rodata
  .balign 4096
  .globl guest_page, guest_slot, guest_calls
guest_page:
  adr x0, guest_page
  msr vbar_el1, x0
  isb
  mov x1, #0
guest_slot:
  nop
1:
  mov x0, #3000
2:
  subs x0, x0, #1
  b.ne 2b
  str x0, [x1]
  b 1b
guest_calls:
  mov x2, #1000
3:
  svc #0
  subs x2, x2, #1
  b.ne 3b
  b 1b
  .org guest_page + 0x200
  mrs x0, esr_el1
  str x0, [x1]
  .org guest_page + 0x400
  mov x0, #200
4:
  subs x0, x0, #1
  b.ne 4b
  eret
  .org guest_page + 0x480
  .text
)");
extern "C" const std::array<uint32_t, 0x480 / 4> guest_page;
extern "C" const uint32_t guest_slot;
extern "C" const uint32_t guest_calls;

namespace softpmu::testing {
namespace {

constexpr uint64_t kGuestBase = 0x12340000;
constexpr uint32_t kNop = 0xd503201f;
constexpr uint64_t kUndefinedSyndrome = 0x2000000;

class VirtualMachine {
 public:
  explicit VirtualMachine(uint32_t instruction)
      : kvm_(check(open("/dev/kvm", O_RDWR), "/dev/kvm")),
        machine_(check(ioctl(kvm_.get(), KVM_CREATE_VM, 0), "KVM_CREATE_VM")),
        cpu_(check(ioctl(machine_.get(), KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU")),
        state_(static_cast<kvm_run*>(
            mmap(nullptr, k4K, PROT_READ | PROT_WRITE, MAP_SHARED, cpu_.get(), 0))) {
    std::memcpy(memory_.data(), guest_page.data(), sizeof guest_page);
    std::memcpy(memory_.data() + (&guest_slot - guest_page.data()) * 4, &instruction, 4);
    kvm_userspace_memory_region region{
        .slot = 0,
        .flags = 0,
        .guest_phys_addr = kGuestBase,
        .memory_size = k4K,
        .userspace_addr = reinterpret_cast<uint64_t>(memory_.data())};
    check(ioctl(machine_.get(), KVM_SET_USER_MEMORY_REGION, &region), "cannot add memory");
    kvm_vcpu_init init{};
    check(ioctl(machine_.get(), KVM_ARM_PREFERRED_TARGET, &init), "KVM_ARM_PREFERRED_TARGET");
    check(ioctl(cpu_.get(), KVM_ARM_VCPU_INIT, &init), "KVM_ARM_VCPU_INIT");
    set_register(KVM_REG_ARM_CORE_REG(regs.pc), kGuestBase);
  }
  VirtualMachine(const VirtualMachine&) = delete;
  VirtualMachine& operator=(const VirtualMachine&) = delete;
  ~VirtualMachine() { munmap(state_, k4K); }

  void set_register(uint64_t number, uint64_t value) {
    kvm_one_reg reg{.id = KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | number,
                    .addr = reinterpret_cast<uint64_t>(&value)};
    check(ioctl(cpu_.get(), KVM_SET_ONE_REG, &reg), "KVM_SET_ONE_REG");
  }

  uint64_t run_until_report() {
    check(ioctl(cpu_.get(), KVM_RUN, 0), "KVM_RUN");
    EXPECT_EQ(state_->exit_reason, KVM_EXIT_MMIO);
    uint64_t value = 0;
    std::memcpy(&value, state_->mmio.data, sizeof value);
    return value;
  }

  [[nodiscard]] std::string memory() const { return {memory_.data(), k4K}; }

  void finish_report() {
    state_->immediate_exit = 1;
    EXPECT_EQ(ioctl(cpu_.get(), KVM_RUN, 0), -1);
    state_->immediate_exit = 0;
  }

 private:
  Mapping memory_{k4K, k4K};
  Fd kvm_;
  Fd machine_;
  Fd cpu_;
  kvm_run* state_;
};

TEST(BrbeKvm, AGuestLeavesNoAddressAndRecordingResumes) {
  VirtualMachine machine(kNop);
  machine.run_until_report();
  // Counting in the guest too puts its last branches, if any were recorded, at the top of a stack.
  perf_event_attr attr = branch_event(kAnyUser | kAnyKernel | PERF_SAMPLE_BRANCH_HV);
  attr.exclude_guest = 0;
  const Branches branches = branches_of(PerfEvent(attr).record([&machine] {
    for (int turn = 0; turn < 300; ++turn) {
      ASSERT_EQ(machine.run_until_report(), 0U);
      count_down(3000 + 37 * turn);  // or the period could keep step with the loop
      machine.set_register(KVM_REG_ARM_CORE_REG(regs.pstate),
                           turn % 2 == 0 ? PSR_MODE_EL0t : PSR_MODE_EL1h);
    }
  }));
  EXPECT_EQ(
      std::ranges::count_if(
          branches,
          [](auto each) { return each.from - kGuestBase < k4K || each.to - kGuestBase < k4K; }),
      0);
  EXPECT_GT(std::ranges::count_if(branches, [](auto each) { return in_count_down(each.from); }),
            1000);
}

TEST(BrbeKvm, BrbeIsUndefinedForAGuest) {
  const PerfEvent event(branch_event(kAnyUser | kAnyKernel));
  event.enable();
  EXPECT_EQ(VirtualMachine(kNop).run_until_report(), 0U);
  // Reading BRBSRC0, BRBIDR0 and BRBCR; writing BRBCR and BRBTS; BRB IALL and INJ.
  for (const uint32_t instruction :
       {0xd5318020, 0xd5319200, 0xd5319000, 0xd5119001, 0xd5119041, 0xd509729f, 0xd50972bf}) {
    EXPECT_EQ(VirtualMachine(instruction).run_until_report(), kUndefinedSyndrome)
        << std::hex << instruction;
  }
}

TEST(SpeKvm, AGuestIsNotSampledAndSamplingResumes) {
  VirtualMachine machine(kNop);
  machine.run_until_report();
  const std::string memory = machine.memory();
  const SpeRecords records = SpeEvent(spe_event(0)).record([&machine] {
    for (int turn = 0; turn < 100; ++turn) {
      ASSERT_EQ(machine.run_until_report(), 0U);
      count_down(3000);
      machine.set_register(KVM_REG_ARM_CORE_REG(regs.pstate),
                           turn % 2 == 0 ? PSR_MODE_EL0t : PSR_MODE_EL1h);
    }
  });
  EXPECT_EQ(std::ranges::count_if(records, [](auto& each) { return each.pc - kGuestBase < k4K; }),
            0);
  EXPECT_NEAR(std::ranges::count_if(records, in_count_down, &SpeRecord::pc), 100 * 6000 / 1025.0,
              60);
  EXPECT_EQ(machine.memory(), memory);
}

TEST(SpeKvm, AGuestCannotReachTheHostsBufferOrControls) {
  SpeEvent event(spe_event(0));
  const SpeRecords records = event.record([] {
    // Reading PMBPTR, PMBLIMITR, PMBSR, PMSCR and PMSICR; writing PMBPTR, PMBLIMITR and PMSCR.
    for (const uint32_t instruction : {0xd5389a20, 0xd5389a00, 0xd5389a60, 0xd5389900, 0xd5389940,
                                       0xd5189a21, 0xd5189a01, 0xd5189901}) {
      EXPECT_EQ(VirtualMachine(instruction).run_until_report(), kUndefinedSyndrome)
          << std::hex << instruction;
    }
    count_down(100'000);
  });
  EXPECT_GT(std::ranges::count_if(records, in_count_down, &SpeRecord::pc), 150);
}

TEST(KvmSkid, AUserEventsSampleHasNoIpOfTheGuestsKernel) {
  VirtualMachine machine(kNop);
  machine.run_until_report();
  // KVM steps over the reporting store as it resumes, so let that happen before the PC is moved.
  machine.finish_report();
  machine.set_register(KVM_REG_ARM_CORE_REG(regs.pstate), PSR_MODE_EL0t);
  machine.set_register(KVM_REG_ARM_CORE_REG(regs.pc),
                       kGuestBase + (&guest_calls - guest_page.data()) * 4);
  perf_event_attr attr =
      make_attr(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 101, PERF_SAMPLE_IP);
  attr.exclude_kernel = 1;
  // Without VHE, entering the guest would take more than a period, and so never succeed.
  attr.exclude_hv = 1;

  std::map<unsigned, std::vector<uint64_t>> ips;
  for (const Sample& sample : PerfEvent(attr).record([&machine] { machine.run_until_report(); })) {
    ips[sample.misc & PERF_RECORD_MISC_CPUMODE_MASK].push_back(sample.ip);
  }
  ASSERT_GT(ips[PERF_RECORD_MISC_GUEST_KERNEL].size(), 10U);
  ASSERT_GT(ips[PERF_RECORD_MISC_GUEST_USER].size(), 10U);
  EXPECT_THAT(ips[PERF_RECORD_MISC_GUEST_KERNEL], ::testing::Each(0U)) << kStockFault;
  for (const uint64_t ip : ips[PERF_RECORD_MISC_GUEST_USER]) {
    ASSERT_LT(ip - kGuestBase, k4K);
  }
}

/// Needs arm64.nobrbe and --smp 2. The host checks that no register of BRBE's was touched.
TEST(KvmWithoutBrbe, AGuestRunsOnACpuThatWasUnplugged) {
  write_file("/sys/devices/system/cpu/cpu1/online", "0");
  write_file("/sys/devices/system/cpu/cpu1/online", "1");
  run_on_cpu(1);
  EXPECT_EQ(VirtualMachine(kNop).run_until_report(), 0U);
}

}  // namespace
}  // namespace softpmu::testing
