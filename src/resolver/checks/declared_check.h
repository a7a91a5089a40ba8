#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/json_writer.h"
#include "core/settings_reader.h"

namespace tidegate {

inline constexpr std::size_t kMostDeclaredChecks = 64;

/// A command that must succeed over an image before it is promoted.
struct DeclaredCheck {
  std::string name;
  std::vector<std::string> command;
  std::int64_t timeout_seconds = 600;
};

/// Reads the [[check]] tables of tidegate.toml, or the "check" list of a build's evidence.
std::vector<DeclaredCheck> ReadDeclaredChecks(SettingsReader& root);
Json ToJson(const std::vector<DeclaredCheck>& checks);

}  // namespace tidegate
