#include "sandbox/change_writer.h"

#include "core/limits.h"
#include "core/text.h"
#include "sandbox/wire_changes.h"

namespace tidegate {

Status WriteChange(const Change& change, const Sink& sink) {
  const auto start = [&](wire::Record kind, std::uint64_t body_bytes) {
    return wire::StartRecord(kind, change.path, body_bytes);
  };
  if (change.kind == Change::Kind::kRemoved) return sink(start(wire::Record::kRemoved, 0));
  if (change.kind == Change::Kind::kDirectory) return sink(start(wire::Record::kDirectory, 0));
  if (change.kind == Change::Kind::kSymlink) {
    return sink(start(wire::Record::kSymlink, change.link_target.size()) + change.link_target);
  }
  const auto kind = change.executable ? wire::Record::kExecutableFile : wire::Record::kFile;
  TRY(sink(start(kind, change.content.size())));
  return change.content.CopyTo(sink);
}

Status EndChanges(const Sink& sink) {
  return sink(wire::StartRecord(wire::Record::kEnd, "", 0));
}

Status CheckChangesSize(std::uint64_t size_bytes, std::string_view folder) {
  if (size_bytes <= limits::kScriptChangesBytes) return Ok{};
  return Error(Code::kUnsafeArchive, "the changes to {} are larger than the limit of {}", folder,
               HumanSize(limits::kScriptChangesBytes));
}

}  // namespace tidegate
