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

struct Task {
  std::string entropy;
  std::uint64_t unix_time_ns = 0;
  std::uint64_t layer_count = 0;
  std::uint64_t memory_bytes = 0;
  std::vector<Step> steps;
  std::string workdir;
  std::string watched_folder;
  std::vector<std::string> unwatched;

  /// The one list of fields that both the encoder and the decoder follow.
  bool VisitFields(auto& visit) {
    return visit(entropy) && visit(unix_time_ns) && visit(layer_count) && visit(memory_bytes) &&
           visit(steps) && visit(workdir) && visit(watched_folder) && visit(unwatched);
  }
};

struct FieldEncoder {
  std::string bytes;

  bool operator()(std::uint64_t number) {
    bytes += BytesOf(number);
    return true;
  }
  bool operator()(const std::string& text) {
    (*this)(text.size());
    bytes += text;
    return true;
  }
  bool operator()(Step& step) { return step.VisitFields(*this); }
  template <typename T>
  bool operator()(std::vector<T>& items) {
    (*this)(items.size());
    for (T& item : items) (*this)(item);
    return true;
  }
};

struct FieldDecoder {
  std::string_view rest;

  bool operator()(std::uint64_t& number) {
    const std::optional<std::uint64_t> taken = Take<std::uint64_t>(rest);
    number = taken.value_or(0);
    return taken.has_value();
  }
  bool operator()(std::string& text) {
    std::uint64_t size = 0;
    if (!(*this)(size) || size > rest.size()) return false;
    text = rest.substr(0, size);
    rest.remove_prefix(size);
    return true;
  }
  bool operator()(Step& step) { return step.VisitFields(*this); }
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

}  // namespace tidegate::wire
