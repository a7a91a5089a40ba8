#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/json_reader.h"
#include "core/json_writer.h"

namespace tidegate {

/// What one archive holds, as far as the gate's rules and a reviewer need to know. It depends on
/// the archive's bytes alone, so it is stored by their hash. All text is the publisher's.
struct ArchiveFacts {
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
  /// Refuses a later version of the format.
  static Result<ArchiveFacts> FromJson(JsonView json);
  bool operator==(const ArchiveFacts&) const = default;

  std::vector<Script> scripts;
  std::vector<Executable> executables;
  /// What it puts on PATH.
  std::vector<std::string> commands;
  /// Each spec by its name, or whole requirements with no spec.
  std::map<std::string, std::string> dependencies;
  /// Its authors and maintainers by its own account, which nobody has checked.
  std::vector<std::string> declared_people;
  std::string repository;
  /// Where the package lies in its repository; empty for the top.
  std::string repository_folder;
  std::string description;
  /// Empty where the registry lists it.
  std::string license;
  /// What an installer leaves out of it, each as a sentence.
  std::vector<std::string> dropped;
  /// The packages inside it, as "name@version", by every name under which code can reach them.
  std::vector<std::string> carried;
  /// What runs whenever the interpreter starts, by path.
  std::map<std::string, std::string> startup_code;
  /// What its code can do, as the verifier's CodeFacts write it. Few archives need that parsed.
  std::string code;
  /// Of the reader that wrote `code`; zero if none has.
  std::int64_t code_version = 0;
};

Json ToJson(const std::vector<ArchiveFacts::Script>& scripts);
std::vector<ArchiveFacts::Script> ScriptsFromJson(JsonView json);

/// Adds one of `declared_people` from "Name <address> (site)". The address stands in for a name.
void AddPerson(std::string_view text, ArchiveFacts& facts);
/// No rule reads what a package says of itself, so that may be cut short.
std::string Shortened(std::string_view text);

}  // namespace tidegate
