// SPDX-License-Identifier: GPL-2.0-only
// Takes the arguments of `softpmu`, and runs the same x86 guest in a QEMU without our patches.
#include "support/altered_run.h"

int main(int argc, char** argv) {
  return softpmu::testing::run_altered("in_stock_qemu", argc, argv, [](auto& qemu, auto plugin) {
    qemu.erase(plugin, plugin + 2);
    qemu.front() = BUILD_DIR "/tests/x86_64/stock-qemu/qemu-system-x86_64";
    for (std::string& word : qemu) {
      if (word.starts_with("virtio-9p-pci,")) {
        word.erase(word.rfind(",owner="));  // one of our patches adds that property
      }
    }
  });
}
