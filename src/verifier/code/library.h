#pragma once

// What the reader knows of the standard libraries, and of the usual clients for the network.

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "verifier/code/token.h"

namespace tidegate::code {

enum class Role : std::uint8_t {
  /// A module or an object that only has members.
  kNone,
  /// The global object, under any of its names.
  kRoot,
  kImport,
  /// Gives something that imports.
  kMakeImporter,
  kSend,
  kLookUp,
  kDownload,
  kRun,
  kEvaluate,
  kEnvironment,
  kGetVariable,
  kHome,
  kIdentity,
  /// What a browser keeps for a site.
  kSession,
  kProjectPath,
  kInterpreterPath,
  kOwnPath,
  kRead,
  kOpen,
  kWrite,
  kCopy,
  kRemove,
  kList,
  kMakeExecutable,
  kFromBase64,
  kFromHex,
  /// Decodes by its second argument.
  kFromEncoding,
  kFromCodes,
  /// Decodes in a way that is not repeated here.
  kUnpack,
  kJoinPath,
  /// Gives its first argument, in effect.
  kSame,
  kReversed,
  kMap,
  kParseJson,
  kFloat,
  kApply,
  kPartial,
  kMerge,
  kGetMember,
  kSetMember,
  /// Calls a function soon, on its own.
  kSchedule,
  kPromise,
  kWallet,
  kEndless,
  /// Gives nothing of its arguments.
  kDiscard,
};

/// A tree of dotted names. Modules and globals share its root.
class Library {
 public:
  using Id = std::uint32_t;
  static constexpr Id kRootId = 0;
  static constexpr Id kMissing = UINT32_MAX;

  struct Entry {
    Role role = Role::kNone;
    std::string path;
    /// Whether it leads to the network, a process or the evaluation of text.
    bool is_potent = false;
  };

  static const Library& Of(Language language);

  const Entry& operator[](Id id) const { return entries_[id]; }
  Id Member(Id owner, Name name) const;
  /// Of a path whose parts are joined by "." or "/".
  Id Find(std::string_view path) const;

 private:
  /// Each of `members` of each of `owners`; or with no members, the owners themselves.
  struct Row {
    Role role;
    std::string_view owners;
    std::string_view members;
  };

  explicit Library(std::initializer_list<Row> rows);
  void Add(std::string_view path, Role role);

  std::vector<Entry> entries_ = {{.role = Role::kRoot, .is_potent = true}};
  std::unordered_map<std::uint64_t, Id> members_;
};

}  // namespace tidegate::code
