#pragma once

// What a project tells its package manager, in .npmrc and in that manager's own file.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/json_reader.h"
#include "resolver/npm/lock_tree.h"
#include "resolver/project_files.h"

namespace tidegate::npm {

enum class Tool : std::uint8_t { kNpm, kPnpm, kYarnClassic, kYarnBerry, kBun };

Tool ToolOf(LockFormat format);
/// The file of settings that only this tool reads; empty for npm.
std::string_view OwnFileOf(Tool tool);

struct Setting {
  /// Whether its key is among `keys`, which are parted by spaces. "ignore-scripts" and
  /// "ignoreScripts" are one key.
  bool Is(std::string_view keys) const;
  std::string_view Text() const { return values.empty() ? std::string_view() : values.back(); }
  bool IsOn() const { return Text() == "true"; }
  /// "KEY in FILE".
  std::string Where() const { return key + " in " + file; }

  std::string file;
  /// Never holds a secret: a registry's address before it is cut off.
  std::string key;
  /// One, or the items of a list. These may be secrets.
  std::vector<std::string> values;
  /// Set if it is a table.
  JsonView table;
};

/// The settings in the text of an .npmrc or a .yarnrc, in order, with each list as one.
std::vector<Setting> ReadSettingLines(const std::string& file, std::string_view text);

class ManagerSettings {
 public:
  static Result<ManagerSettings> Load(const ProjectFiles& files, Tool tool);

  Tool tool() const { return tool_; }
  /// Those that outrank others come first.
  const std::vector<Setting>& all() const { return all_; }
  /// Whether the tool heeds the file that it is in. Yarn 2 and later pass over .npmrc.
  bool Heeds(const Setting& setting) const;
  /// The one that counts; null if there is none.
  const Setting* Find(std::string_view keys) const;
  /// The same, but null unless it is true.
  const Setting* FindOn(std::string_view keys) const;
  bool IsOff(std::string_view keys) const;
  /// For lists that add up.
  std::vector<Setting> FindAll(std::string_view keys) const;
  /// Whether .npmrc has npm resolve as if no package had peers.
  bool HasLegacyPeerDeps() const;

 private:
  explicit ManagerSettings(Tool tool) : tool_(tool) {}
  Status AddFile(const ProjectFiles& files, const std::string& file);
  void AddTable(const std::string& file, const JsonDocument& document, JsonView table);

  Tool tool_;
  std::vector<JsonDocument> documents_;
  std::vector<Setting> all_;
};

}  // namespace tidegate::npm
