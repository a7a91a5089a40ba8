#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/context.h"
#include "verifier/archive_index.h"
#include "verifier/inflater.h"

namespace tidegate {

/// What was noted of an archive when a build first verified and opened it.
struct IndexedArchive {
  JsonView notes() const { return document["index"]["notes"]; }

  ArchiveIndex index;
  ArchiveFacts holds;
  JsonDocument document;
};

/// Lets a build judge and lay out the archives that earlier builds opened, and open them only if
/// their bytes are read. Those bytes may outlive it. Thread-safe.
class ArchiveIndexes {
 public:
  /// Fetches the archive, verifies it, and has the inflater unpack it.
  using Unpack = std::function<Result<Content>(Context&, Inflater&)>;

  explicit ArchiveIndexes(const Context& context) : tools_(std::make_shared<Tools>(context)) {}

  /// Of the archive that meets all `pins`, if they allow only one.
  std::optional<IndexedArchive> Find(const ReadableRelease& release, const std::vector<Pin>& pins,
                                     Unpack unpack) const;
  /// For an archive that has just met `pins`, and was unpacked by inflater().
  void Add(const ReadableRelease& release, const std::vector<Pin>& pins, std::optional<Json> index,
           const ArchiveFacts& holds);
  /// Stores all that was added.
  Status Save();

  Inflater& inflater() const { return tools_->inflater; }

 private:
  struct Tools {
    explicit Tools(Context its_context)
        : context(std::move(its_context)), inflater(context.store) {}

    Context context;
    Inflater inflater;
  };

  std::shared_ptr<Tools> tools_;
  std::mutex mutex_;
  std::map<std::string, std::string> added_;
};

}  // namespace tidegate
