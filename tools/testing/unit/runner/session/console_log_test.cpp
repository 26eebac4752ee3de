// SPDX-License-Identifier: GPL-2.0-only
#include "runner/session/console_log.h"

#include <gmock/gmock.h>

namespace softpmu::testing {
namespace {

using ::testing::HasSubstr;

TEST(ConsoleLog, KeepsTheFirstFaultInBoundedSpace) {
  ConsoleLog log;
  log.append("[    1.0] calm\r\n[    2.0] WARN");
  EXPECT_FALSE(log.first_fault());
  log.append("ING: first\r\n");
  for (int line = 0; line < 10'000; ++line) {
    log.append("[    3.0] Kernel panic - later\r\n");
  }
  EXPECT_EQ(log.first_fault(), "WARNING: first");
  EXPECT_THAT(log.excerpt(), HasSubstr("calm"));
  EXPECT_LT(log.excerpt().size(), 5000U);
}

}  // namespace
}  // namespace softpmu::testing
