#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/json_reader.h"
#include "core/json_writer.h"

namespace tidegate {

/// What one archive holds, as far as the gate's rules and a reviewer need to know. It depends on
/// the archive's bytes alone, so it can be remembered by their hash. All text is the publisher's.
struct Survey {
  struct Script {
    /// "preinstall", "install" or "postinstall"; "build" for a Python source archive.
    std::string event;
    std::string command;

    bool operator==(const Script&) const = default;
  };
  /// Native code, told by its first bytes and not by its name.
  struct Executable {
    std::string path;
    /// "ELF", "PE" or "Mach-O", after "compressed " if the file has to be inflated first.
    std::string kind;
    std::uint64_t size_bytes = 0;

    bool operator==(const Executable&) const = default;
  };

  Json ToJson() const;
  /// Refuses another version of the format.
  static Result<Survey> FromJson(JsonView json);
  bool operator==(const Survey&) const = default;

  std::vector<Script> scripts;
  std::vector<Executable> executables;
  /// What it puts on PATH.
  std::vector<std::string> commands;
  /// npm: each spec by its name.
  std::map<std::string, std::string> dependencies;
  /// Its authors and maintainers by its own account, which nobody has checked.
  std::vector<std::string> declared_people;
  std::string repository;
  /// Where the package lies in its repository; empty for the top.
  std::string repository_folder;
  std::string description;
  /// Python only: unlike npm's registry, an index does not list it.
  std::string license;
};

Json ToJson(const std::vector<Survey::Script>& scripts);
std::vector<Survey::Script> ScriptsFromJson(JsonView json);

}  // namespace tidegate
