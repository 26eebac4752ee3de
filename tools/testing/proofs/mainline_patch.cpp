// SPDX-License-Identifier: GPL-2.0-only
#include "proofs/mainline_patch.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <regex>
#include <stdexcept>

namespace softpmu::testing {

MainlinePatch parse_mainline_patch(const std::string& set, const std::string& name,
                                   const std::string& text) {
  const std::regex proof(R"(\nTo see it, in softpmu's build/(\S+):\n\n((?:  .*\n)*  .*)\n)");
  const std::regex purpose(R"(\n---\n(Fault|Feature): (.+)\n(?:Without: (.+)\nWith: (.+)\n)?)");
  const std::string heading = text.substr(0, text.find("\n--- a/"));
  std::smatch command;
  std::smatch note;
  if (!std::regex_search(heading, command, proof)) {
    throw std::runtime_error(fmt::format(
        "{}/{} has no indented command after \"To see it, in softpmu's build/DIRECTORY:\"", set,
        name));
  }
  if (!std::regex_search(heading, note, purpose)) {
    throw std::runtime_error(
        fmt::format(R"({}/{} has no "Fault:" or "Feature:" line just after "---")", set, name));
  }
  return {.set = set,
          .name = name,
          .purpose = note[2],
          .is_feature = note[1] == "Feature",
          .command = command[2],
          .directory = command[1],
          .symptom = note[3],
          .cure = note[4]};
}

std::vector<MainlinePatch> mainline_patches() {
  std::vector<MainlinePatch> patches;
  for (const std::filesystem::path& file :
       std::filesystem::recursive_directory_iterator(CHECKOUT "/patches/mainline")) {
    if (file.extension() == ".patch") {
      patches.push_back(
          parse_mainline_patch(file.parent_path().filename(), file.stem(), read_file(file)));
    }
  }
  std::ranges::sort(patches, {}, &MainlinePatch::path);
  return patches;
}

}  // namespace softpmu::testing
