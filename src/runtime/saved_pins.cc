#include "runtime/saved_pins.h"

#include "core/atomic_file.h"
#include "core/limits.h"
#include "core/text.h"
#include "resolver/project_edits.h"
#include "runtime/base/project_runtime.h"

namespace tidegate {
namespace {

RuntimeLock Merged(const RuntimeLock& old, const NewPins& pins) {
  RuntimeLock lock = old;
  if (pins.is_renewal) {
    lock.python_build_tools.clear();
    lock.script_downloads.clear();
    lock.file_hashes.clear();
  }
  for (const auto& [url, hash] : pins.script_downloads) lock.script_downloads[url] = hash;
  for (const auto& [name, hash] : pins.file_hashes) lock.file_hashes[name] = hash;
  if (!old.runtime.IsSameButForDates(pins.runtime)) lock.runtime = pins.runtime;
  lock.interpreters = pins.interpreters;
  if (pins.managers || pins.is_renewal) lock.managers = pins.managers;
  if (old.runtime.base != pins.runtime.base) lock.compiler.reset();
  if (pins.compiler ? !lock.compiler || !lock.compiler->IsSameButForDates(*pins.compiler)
                    : pins.is_renewal) {
    lock.compiler = pins.compiler;
  }
  if (pins.borrowed_hashes) lock.borrowed_hashes = *pins.borrowed_hashes;
  for (const auto& [source, tools] : pins.python_build_tools)
    lock.python_build_tools[source] = tools;
  return lock;
}

/// A damaged file gives what can be saved of it.
RuntimeLock Salvage(std::string_view text) {
  if (Result<RuntimeLock> whole = RuntimeLock::Parse(text)) return *std::move(whole);
  const Result<BorrowedHashes> hashes = RuntimeLock::ParseBorrowedHashes(text);
  return {.borrowed_hashes = hashes ? *hashes : BorrowedHashes()};
}

/// `label` is what comes before a key in the message.
template <typename Table>
Status CheckSamePins(const Table& saved, const Table& needed, std::string_view label) {
  for (const auto& [key, pin] : needed) {
    const auto found = saved.find(key);
    if (found != saved.end() && found->second == pin) continue;
    return MissingPin(fmt::format("tidegate.lock {} {} {:.300}",
                                  found == saved.end() ? "does not pin" : "has a stale pin for",
                                  label, key));
  }
  for (const auto& [key, pin] : saved) {
    if (!needed.contains(key))
      return MissingPin(fmt::format("tidegate.lock still pins {} {:.300}", label, key));
  }
  return Ok{};
}

}  // namespace

Status CheckPinsAreSaved(const Path& lock_file, const NewPins& pins) {
  const RuntimeLock saved =
      TRY(RuntimeLock::Parse(TRY(ReadFile(lock_file, limits::kManifestBytes))));
  const RuntimeLock needed = Merged(saved, pins);
  TRY(CheckSamePins(saved.borrowed_hashes, needed.borrowed_hashes, "the hash of"));
  TRY(CheckSamePins(saved.python_build_tools, needed.python_build_tools, "the build tools of"));
  TRY(CheckSamePins(saved.script_downloads, needed.script_downloads, "the download"));
  TRY(CheckSamePins(saved.file_hashes, needed.file_hashes, "the hash of"));
  if (saved.managers != needed.managers)
    return MissingPin("tidegate.lock has a stale pin for the package manager");
  if (saved.ToString() == needed.ToString()) return Ok{};
  return MissingPin("tidegate.lock has a stale pin for the runtime or the compiler");
}

Status WriteRuntimeLock(const Path& lock_file, std::string_view text) {
  const Path target = TRY(FileBehind(lock_file));
  if (target != lock_file) {
    // A damaged file is written afresh, which a link must not turn upon some other file.
    TRY(RuntimeLock::Parse(TRY(ReadFile(target, limits::kManifestBytes)))
            .While(target.string())
            .As(Code::kBadInput)
            .Hint("remove the link tidegate.lock"));
  }
  return ReplaceFile(target, text);
}

Status SavePins(Context& context, const Path& lock_file, const NewPins& pins) {
  const Result<std::string> text = ReadFile(lock_file, limits::kManifestBytes);
  // The usual case, which needs no parsing.
  if (text && *text == Merged({}, pins).ToString()) return Ok{};
  const RuntimeLock old = text ? Salvage(*text) : RuntimeLock();
  const RuntimeLock lock = Merged(old, pins);
  if (lock.ToString() == old.ToString()) return Ok{};

  TRY(WriteRuntimeLock(lock_file, lock.ToString()));
  std::vector<std::string> pinned = {lock.runtime.digest
                                         ? lock.runtime.base
                                         : Count(lock.runtime.packages.size(), "Debian package")};
  for (const Interpreter* each : kInterpreters) {
    if (lock.interpreters.contains(each->name)) pinned.emplace_back(each->title);
  }
  if (lock.managers && !lock.managers->empty()) pinned.emplace_back("the package manager");
  if (lock.compiler) pinned.emplace_back("a compiler");
  if (!lock.python_build_tools.empty()) pinned.emplace_back("Python's build tools");
  if (!lock.borrowed_hashes.empty())
    pinned.push_back("the hashes of " + Count(lock.borrowed_hashes.size(), "package"));
  if (!lock.file_hashes.empty())
    pinned.push_back("the hashes of " + Count(lock.file_hashes.size(), "file"));
  std::string listed = pinned.back();
  pinned.pop_back();
  if (!pinned.empty()) listed.insert(0, Join(pinned, ", ") + " and ");
  context.progress.Note(fmt::format("Pinned {} in {}", listed, lock_file.string()));
  return Ok{};
}

}  // namespace tidegate
