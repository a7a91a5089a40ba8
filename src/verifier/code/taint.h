#pragma once

#include <cstdint>

namespace tidegate::code {

/// What a value may have been made from, as bits. The lower a bit, the more its source is worth
/// quoting.
using Taint = std::uint32_t;

namespace taint {
inline constexpr Taint kEnvironment = 1U << 0;
/// What a file of credentials holds.
inline constexpr Taint kCredentials = 1U << 1;
inline constexpr Taint kWalletKey = 1U << 2;
/// One variable of the environment, named like a secret.
inline constexpr Taint kToken = 1U << 3;
/// What a file outside the package holds.
inline constexpr Taint kUserFile = 1U << 4;
/// The name of the machine or of its user.
inline constexpr Taint kIdentity = 1U << 5;
inline constexpr Taint kRemote = 1U << 6;
/// Decoded from the package's own bytes.
inline constexpr Taint kHidden = 1U << 7;
inline constexpr Taint kCredentialsPath = 1U << 8;
/// A file that a shell or the system runs by itself.
inline constexpr Taint kStartupPath = 1U << 9;
inline constexpr Taint kOutsidePath = 1U << 10;
/// Found by listing a folder outside the package.
inline constexpr Taint kListedPath = 1U << 11;
inline constexpr Taint kWalletAddress = 1U << 12;
inline constexpr Taint kWalletMethod = 1U << 13;
inline constexpr Taint kMailAddress = 1U << 14;
// Parts of commands.
inline constexpr Taint kDownloader = 1U << 15;
inline constexpr Taint kPipesToShell = 1U << 16;
inline constexpr Taint kRemover = 1U << 17;
inline constexpr Taint kPrintsEnvironment = 1U << 18;
inline constexpr Taint kPrintsIdentity = 1U << 19;
inline constexpr Taint kShell = 1U << 20;
inline constexpr Taint kInterpreter = 1U << 21;
inline constexpr Taint kDetached = 1U << 22;
inline constexpr Taint kDecoded = 1U << 23;
/// Spelled in pieces, backwards or with needless escapes.
inline constexpr Taint kAssembled = 1U << 24;
/// Bytes of the package's own that may be an encoding of something.
inline constexpr Taint kBlob = 1U << 25;
inline constexpr Taint kOwnPath = 1U << 26;
/// Given by whoever calls the package.
inline constexpr Taint kArgument = 1U << 27;

inline constexpr Taint kSecrets = kEnvironment | kCredentials | kWalletKey | kToken | kUserFile;
/// These are followed into every function that they are passed to.
inline constexpr Taint kFollowed = (kRemover << 1) - 1;
/// What a text says, as against where it is from.
inline constexpr Taint kMeanings = (kDecoded - 1) & ~(kCredentialsPath - 1);
}  // namespace taint

}  // namespace tidegate::code
