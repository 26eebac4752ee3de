// SPDX-License-Identifier: GPL-2.0-only
#include "runner/session/jit_maps.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <chrono>
#include <deque>
#include <set>

#include "common/files.h"

namespace softpmu {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMapsDirectory = "perf.jit";
/// A run may start at the top of a huge tree, and recordings are seldom deep in it.
constexpr size_t kMostEntriesSearched = 20'000;
/// Some file systems round a file's date down by this much.
constexpr std::chrono::seconds kDateResolution{2};

bool is_recording_since(const fs::directory_entry& entry, fs::file_time_type start) {
  std::error_code error;
  if (!entry.is_regular_file(error) || entry.last_write_time(error) < start - kDateResolution) {
    return false;
  }
  return read_part(entry.path(), 0, kRecordingMagic.size()) == kRecordingMagic;
}

/// With --threads or --kcore, a recording is a directory, whose header is in "data".
fs::path directory_beside(const fs::path& file) {
  const fs::path parent = file.parent_path();
  std::error_code error;
  const bool is_part = file.filename() == "data" && (fs::exists(parent / "data.0", error) ||
                                                     fs::exists(parent / "kcore_dir", error));
  return is_part ? parent.parent_path() : parent;
}

/// Searches what the guest could write to, breadth first.
std::set<fs::path> directories_of_recordings(const Request& request, fs::file_time_type start) {
  std::deque<fs::path> pending{request.directory};
  for (const Share& share : request.shares) {
    if (share.writes == Writes::Kept && share.path != request.directory) {
      pending.emplace_back(share.path);
    }
  }
  std::set<fs::path> found;
  std::error_code error;
  for (size_t searched = 0; !pending.empty() && searched < kMostEntriesSearched;
       pending.pop_front()) {
    for (fs::directory_iterator each(pending.front(), error); each != fs::directory_iterator();
         each.increment(error), ++searched) {
      if (each->is_symlink(error)) {
        continue;
      }
      if (each->is_directory(error)) {
        pending.push_back(each->path());
      } else if (is_recording_since(*each, start)) {
        found.insert(directory_beside(each->path()));
      }
    }
  }
  const fs::directory_entry output(fs::canonical("/proc/self/fd/1", error), error);
  if (is_recording_since(output, start)) {
    found.insert(output.path().parent_path());
  }
  return found;
}

// The guest can write to these directories too. So no link there is followed, and no file that
// is there already is opened: either would let the guest write anywhere on the host.

Fd enter_directory(const Fd& parent, const std::string& name) {
  check(mkdirat(parent.get(), name.c_str(), 0777) == 0 || errno == EEXIST ? 0 : -1, name);
  return Fd(check(openat(parent.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
                  name));
}

/// A reader never meets half of the file.
void replace_file(const Fd& directory, const std::string& name, std::string_view contents) {
  const std::string draft = name + ".new";
  unlinkat(directory.get(), draft.c_str(), 0);
  const Fd file(
      check(openat(directory.get(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666),
            draft));
  while (!contents.empty()) {
    contents.remove_prefix(check(write(file.get(), contents.data(), contents.size()), draft));
  }
  check(renameat(directory.get(), draft.c_str(), directory.get(), name.c_str()), name);
}

}  // namespace

void JitMapKeeper::receive(std::string_view payload) {
  const size_t end = payload.find('\n');
  if (end != std::string_view::npos && is_jit_map_name(payload.substr(0, end))) {
    maps_[std::string(payload.substr(0, end))] = payload.substr(end + 1);
    has_news_ = true;
  }
}

void JitMapKeeper::save_for_stream() {
  if (std::exchange(has_news_, false)) {
    save_in(request_.directory);
    was_streamed_ = true;
  }
}

std::string JitMapKeeper::save_beside_recordings() {
  if (maps_.empty()) {
    return "";
  }
  std::set<fs::path> directories = directories_of_recordings(request_, start_);
  if (directories.empty() || was_streamed_) {
    directories.insert(request_.directory);
  }
  for (const fs::path& directory : directories) {
    save_in(directory);
  }
  return problem_;
}

void JitMapKeeper::save_in(const fs::path& directory) {
  const fs::path home = directory / kMapsDirectory / request_.run_id;
  try {
    const Fd top(check(open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC), directory));
    const Fd run = enter_directory(enter_directory(top, kMapsDirectory), request_.run_id);
    for (const auto& [name, contents] : maps_) {
      replace_file(run, name, contents);
    }
  } catch (const std::system_error& error) {
    problem_ = fmt::format("cannot keep the JIT's maps in '{}': {}", home.string(),
                           error.code().message());
  }
}

fs::path find_jit_maps(const std::string& run_id, const fs::path& recording) {
  std::error_code error;
  for (fs::path place : {fs::canonical(recording, error), fs::current_path(error)}) {
    for (; !place.empty(); place = place.has_relative_path() ? place.parent_path() : "") {
      if (const fs::path home = place / kMapsDirectory / run_id; fs::is_directory(home, error)) {
        return home;
      }
    }
  }
  return fs::path(kMapsDirectory) / run_id;
}

}  // namespace softpmu
