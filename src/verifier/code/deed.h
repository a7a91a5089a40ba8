#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/code_concern.h"

namespace tidegate {

/// One thing that a package's code can do, wherever in the package it does so.
struct CodeDeed {
  /// Stored by number, so a change here raises CodeFacts::kReaderVersion.
  enum class Kind : std::uint8_t {
    // The subject of these is a host, if one is seen.
    kSendsEnvironment,
    kSendsCredentials,
    kSendsWalletKey,
    kSendsToken,
    kSendsUserFiles,
    kSendsIdentity,
    kRunsRemoteCode,
    kFetchesAndRuns,
    kOpensShell,
    kContacts,
    /// It names the host beside a connection whose end is not seen.
    kMayContact,

    kRunsHiddenCode,
    kRunsDecodedCode,
    kDropsAndRuns,
    kEnablesAndRuns,
    /// The subject is the function or module.
    kHidesName,
    kObfuscated,
    /// The subject is what is replaced.
    kHooks,
    kUsesWallet,
    /// The subject of these two is the address.
    kPaysAddress,
    kCopiesMail,
    kNamesWallet,
    kDestroysFiles,
    kWritesStartupFile,
    kWritesOutside,
    kLoopsForEver,
    kReadsCredentials,
    /// The subject is the address.
    kSendsMail,
    kStartsProcess,
    kUsesNetwork,
    kEvaluates,
    /// The subject says why.
    kUnread,
    /// Its values were not all followed.
    kTooIntricate,
  };
  static constexpr int kKindCount = static_cast<int>(Kind::kTooIntricate) + 1;

  // The marks.
  static constexpr std::uint8_t kAtLoad = 1;
  /// Its subject is encoded or spelled in pieces.
  static constexpr std::uint8_t kDisguised = 2;

  static constexpr std::uint8_t kDetached = 8;
  static constexpr std::uint8_t kOverDns = 16;
  /// It is done by a helper that does the same to whatever it is given.
  static constexpr std::uint8_t kByHelper = 32;
  /// The program is the language's own interpreter.
  static constexpr std::uint8_t kInterpreter = 64;

  static constexpr std::uint64_t Bit(Kind of) { return std::uint64_t{1} << static_cast<int>(of); }
  bool operator==(const CodeDeed&) const = default;

  Kind kind = Kind::kUnread;
  std::string subject;
  std::uint8_t marks = 0;
  /// In how many places.
  std::uint32_t count = 0;
  /// The Bit() of each kind of deed in the same files.
  std::uint64_t beside = 0;
  std::vector<CodePlace> places;
};

}  // namespace tidegate
