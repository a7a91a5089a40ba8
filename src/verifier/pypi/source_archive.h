#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/archive_facts.h"
#include "core/package_id.h"
#include "core/spool.h"
#include "verifier/file_kind.h"
#include "verifier/verified_archive.h"

namespace tidegate::pypi {

struct SourceFile {
  /// A file's bytes, or a link's target.
  Content content;
  /// 0644 or 0755.
  std::uint16_t mode = 0644;
  bool is_symlink = false;
  FileKind kind = FileKind::kOther;
};

/// A source distribution, ready to be given to a microVM. Nothing in it has been run.
class SourceArchive {
 public:
  /// `filename` tells the format. Code::kIntegrity if its PKG-INFO names another release, and
  /// Code::kUnsafeArchive if it is malformed or a link leads out of it.
  /// Thread-safe; takes its own CoreSlots.
  static Result<SourceArchive> Inspect(const VerifiedFile& file, std::string_view filename,
                                       const Release& expected, Spool& spool);

  /// By clean path, without the top folder. No path lies below another.
  const std::map<std::string, SourceFile>& files() const { return files_; }
  /// The text of PKG-INFO; empty if there is none.
  const std::string& metadata() const { return metadata_; }
  const std::vector<ArchiveFacts::Executable>& executables() const { return executables_; }

 private:
  SourceArchive() = default;
  Status Read(const Content& archive, std::string_view filename, const Release& expected,
              Spool& spool);

  std::map<std::string, SourceFile> files_;
  std::string metadata_;
  std::vector<ArchiveFacts::Executable> executables_;
};

}  // namespace tidegate::pypi
