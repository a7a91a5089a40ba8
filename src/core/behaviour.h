#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/json_reader.h"
#include "core/json_writer.h"

namespace tidegate {

/// What a watched task did, as the guest's init saw it from outside the task. All of it may quote
/// the task, and is bounded in number and length.
struct Behaviour {
  /// Nothing if `json` is not what ToJson() gives.
  static std::optional<Behaviour> FromJson(JsonView json);
  Json ToJson() const;

  /// Each program that was started, with its arguments, in order. Repeats are dropped.
  std::vector<std::string> commands;
  /// "address:port" of each connection or datagram, but for those to the watcher's own DNS and web
  /// servers and to a loopback port on which the task itself listened.
  std::set<std::string> connections;
  /// The names that it asked DNS about.
  std::set<std::string> names;
  /// "GET https://host/path?query", for each request that no served file answered.
  std::set<std::string> refused_requests;
  /// The URLs of the served files that it fetched.
  std::set<std::string> downloads;

  /// The paths of the decoy keys (SSH, cloud, git and the like) that it opened.
  std::set<std::string> keys_read;
  /// The same for package managers' settings, which honest tools read too.
  std::set<std::string> settings_read;
  /// "WHICH DECOY in WHERE", for each decoy secret that turned up in its output, a changed file, a
  /// command line, a DNS name or a request, plainly or in base64 or hex.
  std::set<std::string> leaks;

  /// Absolute paths whose content, kind or mode it changed or that it made or removed, other than
  /// those reported as Changes and those below /tmp and /dev/shm. A new folder stands for all in
  /// it.
  std::set<std::string> changed_elsewhere;
  /// Absolute paths, outside the same places, that it tried to write, create, remove, rename, link
  /// over or chmod, whether or not that worked or was undone. Not the source of a hard link.
  std::set<std::string> writes_tried;
  /// The commands still running when a step ended, which were then killed.
  std::set<std::string> left_running;

  std::int64_t wall_ms = 0;
  std::int64_t cpu_ms = 0;
  std::int64_t peak_memory_bytes = 0;
  std::int64_t peak_processes = 0;

  /// Why some of this may be missing; empty if none is. Only `commands` may be cut short silently.
  std::string gap;
};

}  // namespace tidegate
