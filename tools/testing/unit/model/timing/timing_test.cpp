// SPDX-License-Identifier: GPL-2.0-only
// Real instructions, through the decoders and the pipeline.
#include <gtest/gtest.h>

#include <cstring>
#include <functional>
#include <random>

#include "model/core/core.h"
#include "model/isa/arm_decode.h"
#include "model/isa/x86_decode.h"
#include "unit/model/blocks.h"

namespace softpmu {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr uint64_t kPc = 0x401000;
constexpr uint64_t kData = 0x4000'0000;
constexpr int kTurns = 2000;
constexpr auto kWalk = [](uint64_t) { return std::optional(Page{.size = PageSize::k1G}); };

Bytes add_rbx_to(uint8_t reg) { return {0x48, 0x01, static_cast<uint8_t>(0xd8 | reg)}; }
Bytes multiply_rax() { return {0x48, 0x0f, 0xaf, 0xc3}; }  // imul %rbx, %rax
Bytes load_rax_from_rax() { return {0x48, 0x8b, 0x00}; }   // mov (%rax), %rax
Bytes load_rax_from_rsi() { return {0x48, 0x8b, 0x06}; }   // mov (%rsi), %rax
Bytes store_rax_to_rsi() { return {0x48, 0x89, 0x06}; }    // mov %rax, (%rsi)
Bytes branch_if_not_zero() { return {0x75, 0x80}; }

class Pipelined : public ::testing::Test, public Monitor {
 protected:
  void catch_up(const Block& /*next*/) override {}
  void watched_op_retired(const RetiredOp& op) override { watched_ = op; }

  void load(const char* name, const std::vector<Bytes>& code) {
    preset_ = find_preset(name);
    fabric_.emplace(preset_->memory);
    core_.emplace(preset_->core_design(false), *fabric_, 0, *this);
    block_ = Block(true);
    for (const Bytes& bytes : code) {
      block_.append(preset_->arm() != nullptr ? decode_a64(bytes) : decode_x86(bytes));
    }
    summarise(block_, *preset_);
  }

  void load_a64(const std::vector<uint32_t>& words) {
    std::vector<Bytes> code;
    for (const uint32_t word : words) {
      std::memcpy(code.emplace_back(sizeof word).data(), &word, sizeof word);
    }
    load("neoverse-v3", code);
  }

  /// Once the caches are warm. `accesses` is called in each turn.
  double cycles_for_a_turn(const std::function<void()>& accesses = [] {}) {
    uint64_t before = 0;
    for (int turn = 0; turn <= 2 * kTurns; ++turn) {
      core_->begin_block(block_, kPc, kWalk);
      before = turn == kTurns ? tally()[Event::Cycles] : before;
      accesses();
    }
    return static_cast<double>(tally()[Event::Cycles] - before) / kTurns;
  }

  void access(size_t index, uint64_t addr, bool store, unsigned size = 8) {
    core_->access(site_at(index), addr, size, store, kWalk);
  }
  void miss(size_t index) { access(index, fresh_ += kLineSize, false); }
  [[nodiscard]] const Tally& tally() const { return core_->tally(); }
  [[nodiscard]] double share(EventSet slots) const {
    return static_cast<double>(tally().sum(slots)) / static_cast<double>(tally()[Event::Slots]);
  }

  const Preset* preset_ = nullptr;
  std::optional<Fabric> fabric_;
  std::optional<Core> core_;
  Block block_{true};
  uint64_t fresh_ = kData;
  RetiredOp watched_;
};

TEST_F(Pipelined, AChainTakesItsLatenciesAndIndependentWorkHidesBehindIt) {
  load("skylake", {multiply_rax(), add_rbx_to(0), add_rbx_to(1), add_rbx_to(2)});
  EXPECT_NEAR(cycles_for_a_turn(), 4, 0.01);
  load("skylake", {{0x31, 0xc0}, multiply_rax(), add_rbx_to(0)});  // after xor %eax, %eax
  EXPECT_NEAR(cycles_for_a_turn(), 1, 0.01);
}

TEST_F(Pipelined, IndependentWorkGoesAtTheWidthOrAtItsBusiestUnit) {
  load("zen5", std::vector<Bytes>(16, {0x90}));
  EXPECT_NEAR(cycles_for_a_turn(), 2, 0.01);
  EXPECT_GT(share(only(slots_of(Cause::Retiring))), 0.85);
  load("skylake", std::vector<Bytes>(6, {0x48, 0x6b, 0xc3, 0x07}));  // imul $7, %rbx, %rax
  EXPECT_NEAR(cycles_for_a_turn(), 6, 0.01);
}

TEST_F(Pipelined, DivisionsRootsAtomicsAndFencesTakeTheirOwnTimes) {
  const Pipeline& core = find_preset("skylake")->pipeline;
  for (const auto& [bytes, cycles] :
       {std::pair<Bytes, uint32_t>{{0x48, 0xf7, 0xf3}, core.divide},  // div %rbx
        {{0xf2, 0x0f, 0x5e, 0xc1}, core.float_divide},                // divsd %xmm1, %xmm0
        {{0xf2, 0x0f, 0x51, 0xc0}, core.square_root},                 // sqrtsd %xmm0, %xmm0
        {{0xf0, 0x48, 0x01, 0x06}, core.atomic},                      // lock add %rax, (%rsi)
        {{0x0f, 0xae, 0xf0}, core.atomic}}) {                         // mfence
    load("skylake", {bytes});
    EXPECT_NEAR(cycles_for_a_turn(), cycles, 0.1) << int{bytes[1]};
  }
}

TEST_F(Pipelined, ALoadWaitsForAStoreOnlyToItsOwnBytes) {
  const auto with_store = [this](uint64_t addr, const Bytes& store, unsigned size) {
    load("skylake", {load_rax_from_rsi(), multiply_rax(), store});
    return cycles_for_a_turn([&] {
      access(0, kData, false);
      access(2, addr, true, size);
    });
  };
  EXPECT_NEAR(with_store(kData, store_rax_to_rsi(), 8), 3 + 5, 0.1);
  EXPECT_NEAR(with_store(kData + 8, store_rax_to_rsi(), 8), 1, 0.1);
  EXPECT_GE(with_store(kData - 4, store_rax_to_rsi(), 8), 3 + 5) << "the store's upper half";
  EXPECT_GT(with_store(kData, {0x88, 0x06}, 1), 3 + 5 + 5) << "one byte cannot be forwarded";
}

TEST_F(Pipelined, MissesOverlapUnlessEachNeedsTheLast) {
  load("skylake", {load_rax_from_rax()});
  const double dram = preset_->latency.dram;
  EXPECT_NEAR(cycles_for_a_turn([this] { miss(0); }), dram, 1);
  EXPECT_GT(share(only(slots_of(Cause::DramWait))), 0.95);
  load("skylake", {load_rax_from_rsi()});
  EXPECT_NEAR(cycles_for_a_turn([this] { miss(0); }), dram / preset_->pipeline.misses, 1);
}

TEST_F(Pipelined, TheWindowLimitsHowManyMissesOverlap) {
  std::vector<Bytes> code(find_preset("skylake")->pipeline.window / 2 + 1, {0x90});
  code.front() = load_rax_from_rsi();
  load("skylake", code);
  EXPECT_NEAR(cycles_for_a_turn([this] { miss(0); }), preset_->latency.dram / 2.0, 20);
}

TEST_F(Pipelined, OpsThatWaitForAMissFillTheSchedulerBeforeTheWindow) {
  const auto cycles_with = [this](const Bytes& each) {
    std::vector<Bytes> code(48, each);
    code.insert(code.begin(), load_rax_from_rsi());
    load("skylake", code);
    return cycles_for_a_turn([this] { miss(0); });
  };
  const double dram = find_preset("skylake")->latency.dram;
  EXPECT_LT(cycles_with({0x90}), dram / 4);
  EXPECT_NEAR(cycles_with(add_rbx_to(0)), dram / 2, dram / 6);
}

TEST_F(Pipelined, AnIndexedLoadIsQuickOnlyAfterTheNewestStore) {
  load("zen5", {{0x48, 0xff, 0x04, 0x06}});  // incq (%rsi,%rax)
  const auto cycles_with_counters = [this](uint64_t counters) {
    return cycles_for_a_turn([this, counters, turn = uint64_t{0}]() mutable {
      const uint64_t addr = kData + 8 * (turn++ % counters);
      access(0, addr, false);
      access(0, addr, true);
    });
  };
  EXPECT_NEAR(cycles_with_counters(1), preset_->pipeline.simple_forward + 1, 0.1);
  EXPECT_NEAR(cycles_with_counters(2), (preset_->pipeline.forward + 1) / 2.0, 0.1);
}

TEST_F(Pipelined, AHitWaitsForALineThatIsStillOnItsWay) {
  load("skylake", {{0x48, 0x8b, 0x08}, load_rax_from_rax()});  // after mov (%rax), %rcx
  EXPECT_NEAR(cycles_for_a_turn([this] {
                miss(0);
                access(1, fresh_ + 8, false);
              }),
              preset_->latency.dram, 1);
}

TEST_F(Pipelined, AMispredictCostsUntilItsBranchResolves) {
  const auto cost_with = [this](size_t multiplications) {
    std::vector<Bytes> code(multiplications, multiply_rax());
    code.insert(code.begin(), {0x31, 0xc0});
    code.push_back(branch_if_not_zero());
    load("skylake", code);
    std::mt19937 random(1);
    uint64_t pc = kPc;
    for (int turn = 0; turn < 5 * kTurns; ++turn) {
      core_->begin_block(block_, pc, kWalk);
      pc = random() % 2 == 0 ? pc + block_.size : kPc;
    }
    return static_cast<double>(tally().sum(kBadSpeculationSlots)) / 4 /
           static_cast<double>(tally()[Event::Mispredicts]);
  };
  const double quick = cost_with(0);
  EXPECT_NEAR(quick, preset_->latency.mispredict, 2);
  EXPECT_GT(cost_with(4), quick + 10);
}

TEST_F(Pipelined, AWatchedOpReportsItsWaitApartFromItsOwnLatency) {
  load("skylake", {load_rax_from_rax(), add_rbx_to(1)});
  core_->track_ops(WatchedOp{uint64_t{2} * kTurns});
  cycles_for_a_turn([this] { access(0, kData, false); });
  const uint32_t chain = preset_->pipeline.scheduler * preset_->latency.l1;
  EXPECT_NEAR(watched_.times.issued, chain, 10);
  EXPECT_EQ(watched_.times.completed - watched_.times.issued, preset_->latency.l1);
  core_->track_ops(WatchedOp{tally().ops() + uint64_t{2} * kTurns + 1});
  cycles_for_a_turn([this] { access(0, kData, false); });
  EXPECT_LE(watched_.times.completed, 2U);
  EXPECT_NEAR(watched_.times.retired, chain, 10);
}

TEST_F(Pipelined, FloatingPointWorkIsCountedByShapeAndByElement) {
  load("skylake", {{0xf2, 0x0f, 0x58, 0xc1},        // addsd %xmm1, %xmm0
                   {0xc4, 0xe2, 0x75, 0xb8, 0xc2},  // vfmadd231ps %ymm2, %ymm1, %ymm0
                   {0x66, 0x0f, 0x57, 0xc1}});      // xorpd, which is no arithmetic
  cycles_for_a_turn();
  const uint64_t turns = tally()[Event::Instructions] / 3;
  EXPECT_EQ(tally()[instructions_of(FloatShape::Double)], turns);
  EXPECT_EQ(tally()[instructions_of(FloatShape::Single256)], 2 * turns);
  EXPECT_EQ(tally()[flops_of(FloatKind::Fused)], 16 * turns);
  EXPECT_EQ(tally().sum(kFloatEvents), (1 + 2 + 1 + 16) * turns);
}

TEST_F(Pipelined, ArmsRegistersAndFlagsCarryDependenciesToo) {
  load_a64({0x9b017c00,    // mul x0, x0, x1
            0xeb02001f,    // cmp x0, x2
            0x9a821020});  // csel x0, x1, x2, ne
  EXPECT_NEAR(cycles_for_a_turn(), 2 + 1 + 1, 0.01);
  load_a64({0x4e62cc20});  // fmla v0.2d, v1.2d, v2.2d
  EXPECT_NEAR(cycles_for_a_turn(), preset_->pipeline.float_fused, 0.01);
  load_a64({0xf8408420});  // ldr x0, [x1], #8
  EXPECT_NEAR(cycles_for_a_turn([this] { access(0, kData, false); }), 1, 0.01);
  for (const uint32_t chase : {0xf9400000, 0xf8bfc000, 0xd9400000}) {  // ldr, ldapr, ldapur
    load_a64({chase});                                                 // x0, [x0]
    EXPECT_NEAR(cycles_for_a_turn([this] { access(0, kData, false); }), preset_->latency.l1, 0.01);
  }
  load_a64({0xf8200020,    // ldadd x0, x0, [x1]
            0x9b017c00});  // mul x0, x0, x1
  EXPECT_NEAR(cycles_for_a_turn(), preset_->pipeline.atomic + 2, 0.1);
}

TEST_F(Pipelined, AnSseInstructionThatKeepsAPartOfItsRegisterWaitsForIt) {
  const Bytes multiply{0x66, 0x0f, 0x59, 0xc1};           // mulpd %xmm1, %xmm0
  load("skylake", {multiply, {0xf2, 0x0f, 0x10, 0xc2}});  // movsd %xmm2, %xmm0
  EXPECT_NEAR(cycles_for_a_turn(), preset_->pipeline.float_multiply + 1, 0.01);
  load("skylake", {multiply, {0x66, 0x0f, 0x28, 0xc2}});  // movapd %xmm2, %xmm0
  EXPECT_NEAR(cycles_for_a_turn(), 0.5, 0.01);
}

TEST_F(Pipelined, ALinksFormChangesNoTime) {
  const std::vector<Bytes> choices{add_rbx_to(0),       add_rbx_to(6),       multiply_rax(),
                                   load_rax_from_rax(), load_rax_from_rsi(), store_rax_to_rsi(),
                                   {0x48, 0x03, 0x06},   // add (%rsi), %rax
                                   {0x48, 0x01, 0x06},   // add %rax, (%rsi)
                                   {0x48, 0x11, 0xd8}};  // adc %rbx, %rax
  const auto ticks_of = [&](uint32_t seed, bool has_forms) {
    std::mt19937 random(seed);
    std::vector<Bytes> code(1 + random() % 20);
    std::ranges::generate(code, [&] { return choices[random() % choices.size()]; });
    load("zen4", code);
    const Links links = std::exchange(block_.summary.links, {});
    for (size_t index = 0; index < links.size(); ++index) {
      Link& link = block_.summary.links.add(links[index]);
      link.form = has_forms ? link.form : Link::Form::Any;
    }
    cycles_for_a_turn([&] {
      for (size_t index = 0; index < code.size(); ++index) {
        const Work& work = block_.instructions[index].work;
        if (work.loads || work.stores) {
          access(index, kData + random() % 8 * 2, work.stores);
        }
      }
    });
    return tally().ticks();
  };
  for (uint32_t seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(ticks_of(seed, true), ticks_of(seed, false)) << "with seed " << seed;
  }
}

TEST_F(Pipelined, EverySlotHasOneCauseAndSteppingChangesNoTime) {
  const auto ticks_with = [this](const OpRequest& request) {
    load("zen4", {load_rax_from_rsi(), multiply_rax(), store_rax_to_rsi(), branch_if_not_zero()});
    core_->track_ops(request);
    std::mt19937 random(2);
    for (uint64_t turn = 0, pc = kPc; turn < kTurns; ++turn) {
      core_->begin_block(block_, pc, kWalk);
      for (size_t index = 0; index < 3; ++index) {
        if (index != 1) {
          access(index, kData + random() % 20'000 * 8, index == 2);
        }
        core_->step();
      }
      pc = random() % 2 == 0 ? pc + block_.size : kPc + random() % 2000 * kLineSize;
      const uint64_t causes = tally().sum(slots_from(Cause::Retiring, Cause::Core));
      EXPECT_LT(tally()[Event::Slots] - causes, kCauses) << "each is rounded down";
    }
    core_->retire_block(kPc);
    return tally().ticks();
  };
  EXPECT_EQ(ticks_with(StepLimits{.ticks = 0}), ticks_with(StepLimits{}));
}

}  // namespace
}  // namespace softpmu
