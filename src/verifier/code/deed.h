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

    kRunsHiddenCode,
    kRunsDecodedCode,
    kDropsAndRuns,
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
    kReadsEnvironment,
    kStartsProcess,
    kUsesNetwork,
    kEvaluates,
    /// The subject says why.
    kUnread,
    /// Its values were not all followed.
    kTooIntricate,
  };
  static constexpr int kKindCount = static_cast<int>(Kind::kTooIntricate) + 1;

  enum Mark : std::uint8_t {
    kAtLoad = 1,
    /// Its subject is encoded or spelled in pieces.
    kDisguised = 2,
    /// It sends something that the caller gave.
    kWithArguments = 4,
    kDetached = 8,
    kOverDns = 16,
  };

  static constexpr std::uint32_t Bit(Kind of) { return 1U << static_cast<int>(of); }
  bool operator==(const CodeDeed&) const = default;

  Kind kind = Kind::kUnread;
  std::string subject;
  std::uint8_t marks = 0;
  /// In how many places.
  std::uint32_t count = 0;
  /// The Bit() of each kind of deed in the same files.
  std::uint32_t beside = 0;
  std::vector<CodePlace> places;
};

}  // namespace tidegate
