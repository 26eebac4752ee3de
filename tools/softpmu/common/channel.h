// SPDX-License-Identifier: GPL-2.0-only
// The conversation between the runner and the guest's init, over one virtio serial port.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/posix.h"

namespace softpmu {

enum class MessageType : uint8_t {
  // From the guest
  Ready,
  /// The last Input has been passed on, so there is room for another.
  InputWanted,
  Stdout,
  Stderr,
  /// For standard error, once the command's own output is over.
  Hints,
  /// The name of a JIT's map, a newline, and all that the map has so far.
  JitMap,
  /// The command's status, as one byte.
  Exited,
  /// Why init could not do its job.
  Failed,

  // From the runner: the parts of a Request, ended by Start
  Argument,
  Variable,
  Perf,
  Directory,
  User,
  RunId,
  RootId,
  KernelStore,
  WantsKallsyms,
  /// Its Writes, as one byte, and its path.
  Share,
  StdinIsPipe,
  StdoutIsPipe,
  StderrIsStdout,
  Start,
  // and then at any time
  /// A struct winsize. Before Start, it asks for a terminal.
  WindowSize,
  /// Empty at the end of the input.
  Input,
  /// A signal for the command, as one byte.
  Signal,
  /// Nobody is reading any more.
  CloseStdout,
  CloseStderr,
};

struct Message {
  MessageType type;
  std::string payload;
};

/// What becomes of the guest's writes. Each allows a program more than the one before.
enum class Writes : uint8_t { Refused, ThrownAway, Kept };

/// A host directory, which the guest mounts at the same path. The root may come from elsewhere.
struct Share {
  std::string path;
  Writes writes = Writes::Refused;
};

/// The 9p mount tag of Request::shares[index].
std::string share_tag(size_t index);

/// Whether it is "perf-PID.map".
bool is_jit_map_name(std::string_view name);

/// How each of perf's recordings starts, in a file or in a pipe.
constexpr std::string_view kRecordingMagic = "PERFILE2";

constexpr const char* kChosenPerfDirectory = "/run/softpmu";

/// What to run, and in what surroundings.
struct Request {
  std::vector<std::string> command;
  std::vector<std::string> environment;
  /// If not empty, the program to offer as "perf" in kChosenPerfDirectory.
  std::string perf;
  std::string directory;
  /// The command's user and group ID.
  uint32_t user = 0;
  /// For the guest's GuestName.
  std::string run_id{};
  std::string root_id{};
  /// If not empty, a writable directory in which the guest saves its kernel's vDSO.
  std::string kernel_store{};
  /// Whether it saves /proc/kallsyms there too.
  bool wants_kallsyms = false;
  /// The root, and then the others with parents before children.
  std::vector<Share> shares;
  /// perf reads or writes a recording on these streams exactly when they are pipes.
  bool stdin_is_pipe = false;
  bool stdout_is_pipe = false;
  /// The command then gets one stream for both, which keeps its writes in order.
  bool stderr_is_stdout = false;
  /// If not empty, standard input and output are a terminal, and this is its struct winsize.
  std::string window_size;
};

/// On the model's clock, the initramfs has the runner's first messages in this file. Over the port
/// they would arrive at a moment that the host chose.
constexpr const char* kFirstMessages = "/first-messages";

class Channel {
 public:
  explicit Channel(Fd fd, std::string received = {})
      : fd_(std::move(fd)), received_(std::move(received)) {}

  [[nodiscard]] int fd() const { return fd_.get(); }

  /// Blocks until all is sent. If the other side has gone, fill() is what reports it.
  void send(MessageType type, std::string_view payload = {});
  void send_byte(MessageType type, int value);
  void send(const Request& request);

  /// Reads once, and returns false if the other side has gone.
  bool fill();
  /// Takes a message that has arrived whole.
  std::optional<Message> next();
  /// Blocks until the whole request has arrived.
  Request receive_request();

 private:
  Fd fd_;
  std::string received_;
};

}  // namespace softpmu
