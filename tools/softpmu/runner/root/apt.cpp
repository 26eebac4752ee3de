// SPDX-License-Identifier: GPL-2.0-only
#include "runner/root/apt.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "runner/host/subprocess.h"
#include "runner/root/chosen_root.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words with_settings(Words command, const Words& settings) {
  for (const std::string& setting : settings) {
    command.insert(command.end(), {"-o", setting});
  }
  return command;
}

/// Only a mirror's own files say that it is Debian's, so this has to fetch them.
std::string hosts_mirror(const Words& apt) {
  // It fails if any of the host's other sources is out of reach, which does not matter.
  (void)succeeds(joined(apt, {"-qq", "update"}));
  const std::string found =
      captured_output(joined(apt, {"indextargets", "--format", "$(REPO_URI)", "Label: Debian"}));
  if (found.empty()) {
    throw std::runtime_error("this machine's apt reaches no Debian mirror; name one with --mirror");
  }
  return found.substr(0, found.find('\n'));
}

}  // namespace

std::vector<fs::path> download_packages(const Words& packages, const fs::path& root,
                                        const std::optional<std::string>& mirror,
                                        const fs::path& scratch) {
  fs::create_directories(scratch / "lists/partial");
  fs::create_directories(scratch / "archives/partial");
  // The host's hooks would tidy and announce the host's own packages.
  const fs::path no_hooks = scratch / "apt.conf";
  std::ofstream(no_hooks) << "#clear APT::Update;\n#clear APT::Install;\n#clear AptCli::Hooks;\n";
  const Words on_hosts_sources = with_settings(
      {"apt-get", "--quiet", "--config-file", no_hooks},
      {"APT::Architecture=arm64", "APT::Architectures=arm64", "Acquire::Languages=none",
       "Acquire::Retries=3", "Debug::NoLocking=1",
       // Run as root, apt would download as a user who cannot enter the directory.
       "APT::Sandbox::User=root", "Dir::State=" + scratch.string(),
       "Dir::State::Lists=" + (scratch / "lists").string(), "Dir::Cache=" + scratch.string(),
       "Dir::Cache::Archives=" + (scratch / "archives").string(),
       "Dir::State::status=" + (root / "var/lib/dpkg/status").string()});

  const std::string address = mirror ? *mirror : hosts_mirror(on_hosts_sources);
  const std::string release = release_of_root(root);
  const fs::path sources = scratch / "sources.list";
  std::ofstream(sources) << fmt::format("deb {} {} main\n", address, release);
  const Words apt =
      with_settings(on_hosts_sources,
                    {"Dir::Etc::SourceList=" + sources.string(), "Dir::Etc::SourceParts=/dev/null",
                     "Dir::Etc::Preferences=/dev/null", "Dir::Etc::PreferencesParts=/dev/null",
                     "Dir::Etc::TrustedParts=" + (root / "etc/apt/trusted.gpg.d").string(),
                     "APT::Default-Release=", "APT::Cmd::Pattern-Only=true"});

  if (!succeeds(joined(apt, {"-qq", "update", "--error-on=any"}))) {
    throw std::runtime_error(fmt::format("cannot get Debian's {} from {}", release, address));
  }
  if (!succeeds(joined(joined(apt, {"-qq", "install", "--download-only", "--yes", "--no-remove",
                                    "--no-install-recommends", "--no-upgrade"}),
                       packages))) {
    throw std::runtime_error(fmt::format("cannot get {} for arm64 from Debian's {}",
                                         fmt::join(packages, ", "), release));
  }
  std::vector<fs::path> files(fs::directory_iterator(scratch / "archives"), {});
  std::erase_if(files, [](const fs::path& file) { return file.extension() != ".deb"; });
  std::ranges::sort(files);
  return files;
}

}  // namespace softpmu
