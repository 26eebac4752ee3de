// SPDX-License-Identifier: GPL-2.0-only
// What QEMU and the guest are asked to do.
#include <gmock/gmock.h>

#include "support/scratch.h"
#include "unit/runner/planning.h"

namespace softpmu::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

TEST(LaunchPlan, SharesTheRootReadOnlyAndTheDirectoryWritable) {
  EXPECT_THAT(plan_for({}).request.shares,
              ElementsAre(FieldsAre("/", Writes::Refused), FieldsAre("/home/user", Writes::Kept)));
  EXPECT_THAT(
      plan_for({"--rw", "/usr"}, "/usr/bin").request.shares,
      ElementsAre(FieldsAre("/", Writes::Refused), FieldsAre("/home/user/.cache", ::testing::_),
                  FieldsAre("/usr", Writes::Kept)));
}

TEST(LaunchPlan, TheDirectoryKeepsItsWritesWhereverACacheIs) {
  const auto root = FieldsAre("/", Writes::Refused);
  const auto cache = FieldsAre("/home/user/.cache", Writes::ThrownAway);
  EXPECT_THAT(plan_for({}, "/home").request.shares,
              ElementsAre(root, FieldsAre("/home", Writes::Kept)));
  EXPECT_THAT(plan_for({}, "/home/user/.cache").request.shares,
              ElementsAre(root, FieldsAre("/home/user/.cache", Writes::Kept)));
  const LaunchPlan inside = plan_for({}, "/home/user/.cache/a");
  EXPECT_THAT(inside.request.shares,
              ElementsAre(root, cache, FieldsAre("/home/user/.cache/a", Writes::Kept)));
  EXPECT_THAT(inside.qemu, Contains(::testing::ContainsRegex("path=/home/user/.cache,.*only=on")));
}

TEST(LaunchPlan, KeepsACommaInsideItsOption) {
  EXPECT_THAT(plan_for({}, "/a,readonly=off").qemu, Contains(HasSubstr("path=/a,,readonly=off,")));
}

TEST(LaunchPlan, PassesTheEnvironmentWithOurPerfFirst) {
  const Words environment = plan_for({}).request.environment;
  EXPECT_THAT(environment, Contains("LANG=C"));
  EXPECT_THAT(environment, Contains("PATH=/opt/softpmu/x86_64/perf/bin:/bin"));
  EXPECT_THAT(environment, ::testing::Not(Contains("TMPDIR=/gone")));
}

using BuildDirectory = InScratchDirectory;

TEST_F(BuildDirectory, GivesItsImageAndTheNeededModulesInOrder) {
  std::filesystem::create_directories("arch/arm64/boot");
  write_file("arch/arm64/boot/Image", std::string(0x38, ' ') + "ARMd");
  write_file("modules.order", "fs/9p/9p.o\nfs/ext4/ext4.o\nnet/9p/9pnet.o\n");
  const LaunchPlan plan = plan_for(kArm + Words{"--kernel", directory()});
  EXPECT_THAT(plan.qemu, Contains(directory() / "arch/arm64/boot/Image"));
  EXPECT_THAT(plan.modules,
              ElementsAre(directory() / "net/9p/9pnet.ko", directory() / "fs/9p/9p.ko"));
  EXPECT_THAT(refusal({"--kernel", "."}), HasSubstr("arch/x86/boot/bzImage': No such file"));
}

}  // namespace
}  // namespace softpmu::testing
