// SPDX-License-Identifier: GPL-2.0-only
#include "common/channel.h"

#include <cstring>
#include <stdexcept>

#include "common/text.h"

namespace softpmu {
namespace {

struct [[gnu::packed]] Header {
  MessageType type;
  uint32_t length;
};

}  // namespace

std::string share_tag(size_t index) { return "share" + std::to_string(index); }

bool is_jit_map_name(std::string_view name) {
  constexpr std::string_view kStart = "perf-";
  constexpr std::string_view kEnd = ".map";
  return name.starts_with(kStart) && name.ends_with(kEnd) &&
         parse_number<uint32_t>(
             name.substr(kStart.size(), name.size() - kStart.size() - kEnd.size()));
}

void Channel::send(MessageType type, std::string_view payload) {
  const Header header{.type = type, .length = static_cast<uint32_t>(payload.size())};
  std::string frame(reinterpret_cast<const char*>(&header), sizeof header);
  frame += payload;
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t written = write(fd_.get(), rest.data(), rest.size());
    if (written < 0) {
      return;
    }
    rest.remove_prefix(static_cast<size_t>(written));
  }
}

void Channel::send_byte(MessageType type, int value) {
  send(type, std::string(1, static_cast<char>(value)));
}

void Channel::send(const Request& request) {
  for (const std::string& argument : request.command) {
    send(MessageType::Argument, argument);
  }
  for (const std::string& variable : request.environment) {
    send(MessageType::Variable, variable);
  }
  for (const Share& share : request.shares) {
    send(MessageType::Share, static_cast<char>(share.writes) + share.path);
  }
  send(MessageType::Perf, request.perf);
  send(MessageType::Directory, request.directory);
  send(MessageType::User, std::to_string(request.user));
  send(MessageType::RunId, request.run_id);
  send(MessageType::RootId, request.root_id);
  send(MessageType::KernelStore, request.kernel_store);
  if (request.wants_kallsyms) {
    send(MessageType::WantsKallsyms);
  }
  if (request.stdin_is_pipe) {
    send(MessageType::StdinIsPipe);
  }
  if (request.stdout_is_pipe) {
    send(MessageType::StdoutIsPipe);
  }
  if (request.stderr_is_stdout) {
    send(MessageType::StderrIsStdout);
  }
  send(MessageType::WindowSize, request.window_size);
  send(MessageType::Start);
}

bool Channel::fill() {
  const std::string bytes = read_some(fd_.get());
  received_ += bytes;
  return !bytes.empty();
}

std::optional<Message> Channel::next() {
  Header header{};
  if (received_.size() < sizeof header) {
    return std::nullopt;
  }
  std::memcpy(&header, received_.data(), sizeof header);
  if (received_.size() < sizeof header + header.length) {
    return std::nullopt;
  }
  Message message{.type = header.type, .payload = received_.substr(sizeof header, header.length)};
  received_.erase(0, sizeof header + header.length);
  return message;
}

Request Channel::receive_request() {
  Request request;
  do {
    while (const std::optional<Message> message = next()) {
      switch (message->type) {
        case MessageType::Argument:
          request.command.push_back(message->payload);
          break;
        case MessageType::Variable:
          request.environment.push_back(message->payload);
          break;
        case MessageType::Share:
          request.shares.push_back({.path = message->payload.substr(1),
                                    .writes = static_cast<Writes>(message->payload.at(0))});
          break;
        case MessageType::Perf:
          request.perf = message->payload;
          break;
        case MessageType::Directory:
          request.directory = message->payload;
          break;
        case MessageType::User:
          request.user = parse_number<uint32_t>(message->payload).value();
          break;
        case MessageType::RunId:
          request.run_id = message->payload;
          break;
        case MessageType::RootId:
          request.root_id = message->payload;
          break;
        case MessageType::KernelStore:
          request.kernel_store = message->payload;
          break;
        case MessageType::WantsKallsyms:
          request.wants_kallsyms = true;
          break;
        case MessageType::StdinIsPipe:
          request.stdin_is_pipe = true;
          break;
        case MessageType::StdoutIsPipe:
          request.stdout_is_pipe = true;
          break;
        case MessageType::StderrIsStdout:
          request.stderr_is_stdout = true;
          break;
        case MessageType::WindowSize:
          request.window_size = message->payload;
          break;
        case MessageType::Start:
          return request;
        default:
          throw std::runtime_error("the runner and the guest's init are of different versions");
      }
    }
  } while (fill());
  throw std::runtime_error("the runner went away");
}

}  // namespace softpmu
