#pragma once

// The payload of Message::kTask. Strings and lists are preceded by their length.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sandbox/wire.h"

namespace tidegate::wire {

struct Step {
  std::vector<std::string> command;
  std::vector<std::string> environment;

  bool VisitFields(auto& visit) { return visit(command) && visit(environment); }
};

/// 0 is no limit, but for memory and scratch space.
struct Limits {
  std::uint64_t memory_bytes = 0;
  std::uint64_t scratch_bytes = 0;
  std::uint64_t wall_seconds = 0;
  std::uint64_t cpu_seconds = 0;
  std::uint64_t processes = 0;
  std::uint64_t output_bytes = 0;
};

/// The paths whose changes are sent back. See Task in task.h.
struct Scope {
  std::string folder;
  std::vector<std::string> unwatched;
  std::vector<std::string> only_paths;

  bool VisitFields(auto& visit) { return visit(folder) && visit(unwatched) && visit(only_paths); }
};

/// A file that the guest writes before a watched task starts.
struct PlantedFile {
  std::string path;
  std::string content;
  /// A decoy belongs to the sandbox user, and is reported when opened.
  bool is_decoy = false;

  bool VisitFields(auto& visit) { return visit(path) && visit(content) && visit(is_decoy); }
};

struct ServedRange {
  /// As the task gave it.
  std::string url;
  /// As a request for it reads: see WebAddress.
  std::string address;
  std::uint64_t port = 0;
  /// On the disk of served files.
  std::uint64_t offset = 0;
  std::uint64_t size_bytes = 0;

  bool VisitFields(auto& visit) {
    return visit(url) && visit(address) && visit(port) && visit(offset) && visit(size_bytes);
  }
};

struct Observation {
  std::vector<PlantedFile> files;
  std::vector<ServedRange> served;
  /// The key and the certificate of the task's certificate authority, as PEM.
  std::string authority;

  bool VisitFields(auto& visit) { return visit(files) && visit(served) && visit(authority); }
};

struct Task {
  std::uint64_t layer_count = 0;
  Limits limits;
  std::vector<Step> steps;
  std::string workdir;
  Scope scope;
  bool always_reports_changes = false;
  bool has_terminal = false;
  WindowSize window;
  bool is_observed = false;
  Observation observation;

  /// The one list of fields that both the encoder and the decoder follow.
  bool VisitFields(auto& visit) {
    return visit(layer_count) && visit(limits) && visit(steps) && visit(workdir) && visit(scope) &&
           visit(always_reports_changes) && visit(has_terminal) && visit(window) &&
           visit(is_observed) && visit(observation);
  }
};

struct FieldEncoder {
  std::string bytes;

  bool operator()(const Plain auto& value) {
    bytes += BytesOf(value);
    return true;
  }
  bool operator()(std::string& text) {
    (*this)(text.size());
    bytes += text;
    return true;
  }
  template <typename T>
    requires(!Plain<T>)
  bool operator()(T& record) {
    return record.VisitFields(*this);
  }
  template <typename T>
  bool operator()(std::vector<T>& items) {
    (*this)(items.size());
    for (T& item : items) (*this)(item);
    return true;
  }
};

struct FieldDecoder {
  std::string_view rest;

  template <Plain T>
  bool operator()(T& value) {
    const std::optional<T> taken = Take<T>(rest);
    value = taken.value_or(T{});
    return taken.has_value();
  }
  bool operator()(std::string& text) {
    std::uint64_t size = 0;
    if (!(*this)(size) || size > rest.size()) return false;
    text = rest.substr(0, size);
    rest.remove_prefix(size);
    return true;
  }
  template <typename T>
    requires(!Plain<T>)
  bool operator()(T& record) {
    return record.VisitFields(*this);
  }
  template <typename T>
  bool operator()(std::vector<T>& items) {
    std::uint64_t count = 0;
    if (!(*this)(count)) return false;
    while (items.size() < count) {
      if (!(*this)(items.emplace_back())) return false;
    }
    return true;
  }
};

inline std::string EncodeTask(Task task) {
  FieldEncoder encoder;
  task.VisitFields(encoder);
  return std::move(encoder.bytes);
}

inline std::optional<Task> DecodeTask(std::string_view bytes) {
  Task task;
  FieldDecoder decoder{bytes};
  if (!task.VisitFields(decoder) || !decoder.rest.empty()) return std::nullopt;
  return task;
}

/// One spelling for a served URL and for the requests that ask for it. `authority` is "host" or
/// "host:port", and `target` is the path and query.
inline std::string WebAddress(bool is_secure, std::string_view authority, std::string_view target) {
  const std::string_view usual_port = is_secure ? ":443" : ":80";
  if (authority.ends_with(usual_port)) authority.remove_suffix(usual_port.size());
  std::string address = is_secure ? "https://" : "http://";
  for (const char c : authority) address += c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
  if (!target.starts_with('/')) address += '/';
  return address += target;
}

}  // namespace tidegate::wire
