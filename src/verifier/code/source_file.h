#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "core/content.h"
#include "verifier/code/heap.h"
#include "verifier/code/outline.h"
#include "verifier/code/token.h"

namespace tidegate::code {

struct SourceFile {
  std::string path;
  std::string text;
  Language language = Language::kJavaScript;
  Outline outline;
  /// If not, it is data or a test, and only counts once other code imports it.
  bool is_root = true;
  /// For a text that code evaluates, the place in a real file that does so.
  std::optional<Spot> origin;
  /// The text, if it has left memory until it is needed.
  Content set_aside;
};

/// Indexed by Spot::file. Adding a file moves no other.
using SourceFiles = std::deque<SourceFile>;

}  // namespace tidegate::code
