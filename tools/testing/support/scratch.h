// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace softpmu::testing {

/// Runs each test in an empty directory, which is removed afterwards.
class InScratchDirectory : public ::testing::Test {
 protected:
  void SetUp() override {
    std::string name = "/tmp/softpmu-test-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    directory_ = std::filesystem::canonical(name);
    std::filesystem::current_path(directory_);
  }

  void TearDown() override {
    std::filesystem::current_path("/");
    std::filesystem::remove_all(directory_);
  }

  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }

 private:
  std::filesystem::path directory_;
};

}  // namespace softpmu::testing
