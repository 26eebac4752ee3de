// SPDX-License-Identifier: GPL-2.0-only
#include <gmock/gmock.h>

#include "accuracy/report.h"

namespace softpmu::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;

TEST(AccuracyReport, ErrorsInOppositeDirectionsDoNotCancel) {
  std::vector<Function> many(9);
  many.back().place = "hot";
  const Half half{
      .pairs = {{"right", {400, 400}, {100, 100}}, {"backwards", {200, 50}, {100, 400}}},
      .programs = {{"program", {100, 50}, {many.back()}, many}}};
  const auto judged = judge(half);
  std::vector<double> values;
  for (const auto& target : judged.at("summary")) {
    values.push_back(target.at("value"));
    EXPECT_FALSE(target.at("met")) << target;
  }
  EXPECT_THAT(values, ElementsAre(DoubleNear(2, 1e-9), 0.5, 1, DoubleNear(2, 1e-9), 1));
  EXPECT_THAT(table_of(judged),
              ::testing::HasSubstr("speed-up 2.00 on the host, 0.12 in the model"));
}

}  // namespace
}  // namespace softpmu::testing
