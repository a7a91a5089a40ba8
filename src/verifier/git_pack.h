#pragma once

// Reads one commit out of a git pack. Every object is found by the hash of its bytes, starting from
// the commit's, so whoever sent the pack has no say in the files. git itself is not run: it would
// be one more program that reads untrusted data on the host, and would unpack it there.

#include <string_view>
#include <vector>

#include "core/digest.h"
#include "verifier/tar.h"

namespace tidegate {

/// The files and symbolic links of a commit, with clean paths. Submodules are left out. Fails with
/// Code::kIntegrity if the pack lacks any of it, and Code::kUnsafeArchive if it is malformed or
/// passes a limit.
Result<std::vector<TarEntry>> FilesOfCommit(std::string_view pack, const Hash& commit);

}  // namespace tidegate
