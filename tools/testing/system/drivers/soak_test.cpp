// SPDX-License-Identifier: GPL-2.0-only
// The host's half of the soak: it keeps the time, and checks the guest's ledger of samples.
#include <gmock/gmock.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "system/support/softpmu.h"

namespace softpmu::testing {
namespace {

using namespace std::chrono_literals;

constexpr const char* kEveryIbsFault =
    "late-nmi,empty-nmi,shared-nmi,stop-race,stale-data,invalid-rip";

class Soak : public SystemTest, public ::testing::WithParamInterface<std::string> {
 protected:
  /// zen5 and neoverse-v3 soak our drivers. Their siblings soak the other unit that each has.
  static std::string suite() {
    if (GetParam() == "zen4") {
      return "AmdLbrSoak";
    }
    return GetParam() == "neoverse-n2" ? "SpeSoak" : "Soak";
  }

  static void soak(const std::string& kernel, const std::string& later_suites,
                   std::chrono::seconds duration) {
    const bool on_arm = GetParam().starts_with("neoverse");
    const bool has_ibs = GetParam() == "zen5";
    Words options{"--cpu", GetParam(), "--kernel",   kernel,      "--smp",
                  "2",     "--stats",  "stats.json", "--timeout", "9000"};
    // A report of UBSAN's sets no taint, so the log must keep everything.
    options = options + Words{"--append", "log_buf_len=8M"};
    // Under KASAN on a busy host, ACPI alone can hold a CPU for half a minute before init starts.
    options = options + Words{"--append", "rcupdate.rcu_cpu_stall_suppress_at_boot=1"};
    if (has_ibs) {
      options = options + Words{"--inject", kEveryIbsFault};
    }
    Process guest(in_guest(
        options, {std::string(kPrograms) + (on_arm ? "/arm64" : "/x86_64") + "/guest_tests",
                  "--gtest_filter=" + suite() + ".*:" + later_suites}));
    guest.wait_for_output("soaking");
    std::this_thread::sleep_for(duration);
    guest.signal_group(SIGUSR1);
    const Result result = guest.wait();
    ASSERT_EQ(result.status, 0) << result;

    const std::string line = lines_of(result.out.substr(result.out.find('{'))).at(0);
    const auto model = nlohmann::json::parse(read_file("stats.json"));
    const auto produced = model.at("samples").get<uint64_t>();
    const auto filtered = model.at("ibs_kernel_fetch_samples").get<uint64_t>();
    std::cout << "produced " << produced << ", filtered " << filtered << ", " << line << "\n";
    EXPECT_EQ(filtered > 0, has_ibs);
    expect_balance(static_cast<double>(produced - filtered), nlohmann::json::parse(line));
  }

 private:
  static void expect_balance(double wanted, const std::map<std::string, double>& ledger) {
    for (const auto& entry : ledger) {
      EXPECT_GT(entry.second, 0) << entry.first;
    }
    if (suite() == "SpeSoak") {
      // A full buffer stops the hardware, so each record that it wrote must arrive.
      EXPECT_EQ(ledger.at("delivered"), wanted);
      return;
    }
    const double accounted = ledger.at("delivered") + ledger.at("lost");
    // A stop discards the one sample whose interrupt is still on its way.
    EXPECT_GE(accounted, wanted - ledger.at("stops"));
    EXPECT_LT(ledger.at("stops"), wanted / 2) << "so large an allowance would excuse anything";
    // The kernel's count of losses includes notices of throttling, two for each tick.
    EXPECT_LE(accounted, wanted + 2 * ledger.at("lost") / ledger.at("samples per tick"));
  }
};

using SlowSoak = Soak;

TEST_P(Soak, AccountsForEverySample) { soak("ours", "", 0s); }

TEST_P(SlowSoak, TenMinutesUpsetNoChecker) { soak("debug", "AfterSoak.*", 10min); }

const auto kOnePresetForEachUnit =
    ::testing::Values("zen4", "zen5", "skylake-server", "icelake-server", "sapphire-rapids",
                      "neoverse-n2", "neoverse-v3");
INSTANTIATE_TEST_SUITE_P(On, Soak, kOnePresetForEachUnit, name_from_parameter);
INSTANTIATE_TEST_SUITE_P(Slow, SlowSoak, kOnePresetForEachUnit, name_from_parameter);

}  // namespace
}  // namespace softpmu::testing
