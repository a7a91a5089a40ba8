#include "verifier/git_pack.h"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

constexpr std::size_t kGitIdBytes = 20;
/// By their numbers in a pack. Deltas against an offset are not asked for.
constexpr std::array<std::string_view, 8> kGitTypes = {"",    "commit", "tree", "blob",
                                                       "tag", "",       "",     "delta"};

Error MalformedPack() {
  return {Code::kUnsafeArchive, "what its host sent is not a valid git pack"};
}

Error PackTooLarge() {
  return {Code::kUnsafeArchive, "the commit has more than {} or {} files",
          HumanSize(limits::kArchiveBytes), limits::kArchiveEntries};
}

Result<std::string_view> TakePackBytes(std::string_view& rest, std::uint64_t count) {
  if (count > rest.size()) return MalformedPack();
  const std::string_view taken = rest.substr(0, count);
  rest.remove_prefix(count);
  return taken;
}

Result<std::uint64_t> TakePackByte(std::string_view& rest) {
  return static_cast<unsigned char>(TRY(TakePackBytes(rest, 1)).front());
}

/// Seven bits a byte, lowest first.
Result<std::uint64_t> TakePackNumber(std::string_view& rest) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 49; shift += 7) {
    const std::uint64_t byte = TRY(TakePackByte(rest));
    number |= (byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
  return MalformedPack();
}

Result<std::string> TakeGitId(std::string_view& rest) {
  std::string hex;
  for (const char byte : TRY(TakePackBytes(rest, kGitIdBytes)))
    hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

/// Only inflating tells where an object ends.
Result<std::string> TakeDeflated(std::string_view& rest, std::uint64_t size_bytes) {
  std::string plain(size_bytes + 1, '\0');
  uLongf written = plain.size();
  uLong read = rest.size();
  if (uncompress2(reinterpret_cast<Bytef*>(plain.data()), &written,
                  reinterpret_cast<const Bytef*>(rest.data()), &read) != Z_OK ||
      written != size_bytes)
    return MalformedPack();
  rest.remove_prefix(read);
  plain.pop_back();
  return plain;
}

/// The next piece of a delta's result: bytes of its own, or a range of `base`.
Result<std::string_view> TakeDeltaPiece(std::string_view& delta, std::string_view base) {
  const std::uint64_t command = TRY(TakePackByte(delta));
  if (command < 0x80) return TakePackBytes(delta, command);
  // Its bits say which of an offset's four bytes and a length's three follow.
  std::uint64_t fields = 0;
  for (unsigned bit = 0; bit < 7; ++bit) {
    if ((command >> bit & 1) != 0) fields |= TRY(TakePackByte(delta)) << (8 * bit);
  }
  TRY(TakePackBytes(base, fields & 0xFFFF'FFFF));
  return TakePackBytes(base, fields >> 32 == 0 ? 0x10000 : fields >> 32);
}

class GitObjects {
 public:
  Status Read(std::string_view pack) {
    if (!Consume(pack, std::string_view("PACK\0\0\0\2", 8))) return MalformedPack();
    std::uint64_t count = 0;
    for (int i = 0; i < 4; ++i) count = count << 8 | TRY(TakePackByte(pack));
    if (count > 2 * limits::kArchiveEntries) return PackTooLarge();
    for (; count > 0; --count) TRY(ReadObject(pack));
    // A delta may come before its base, which may be a delta too.
    while (!new_ids_.empty()) {
      const std::string id = std::move(new_ids_.back());
      new_ids_.pop_back();
      while (const auto delta = deltas_.extract(id)) TRY(AddDelta(objects_.at(id), delta.mapped()));
    }
    return Ok{};
  }

  Result<std::vector<TarEntry>> FilesOf(std::string id) {
    // A pin may name a tag of the commit. No chain of hashes can be a circle.
    while (objects_.contains(id) && objects_.at(id).type == "tag")
      id = Cut(Cut(objects_.at(id).bytes.view(), "\n").first, "object ").second;
    const std::string_view commit = TRY(Find(id, "commit"));
    spent_bytes_ = 0;
    TRY(AddTree(std::string(Cut(Cut(commit, "\n").first, "tree ").second), ""));
    return std::move(files_);
  }

 private:
  struct Object {
    std::string_view type;
    SharedBytes bytes;
  };

  Status Spend(std::uint64_t size_bytes) {
    spent_bytes_ += size_bytes;
    if (spent_bytes_ > limits::kArchiveBytes) return PackTooLarge();
    return Ok{};
  }

  Status ReadObject(std::string_view& pack) {
    const std::uint64_t first = TRY(TakePackByte(pack));
    const std::string_view type = kGitTypes.at(first >> 4 & 7);
    if (type.empty()) return MalformedPack();
    std::uint64_t size_bytes = first & 15;
    if (first >= 0x80) size_bytes |= TRY(TakePackNumber(pack)) << 4;
    TRY(Spend(size_bytes));
    if (type == "delta") {
      std::string base = TRY(TakeGitId(pack));
      deltas_.emplace(std::move(base), TRY(TakeDeflated(pack, size_bytes)));
    } else {
      Add(type, TRY(TakeDeflated(pack, size_bytes)));
    }
    return Ok{};
  }

  Status AddDelta(const Object& base, std::string_view delta) {
    if (TRY(TakePackNumber(delta)) != base.bytes.view().size()) return MalformedPack();
    const std::uint64_t size_bytes = TRY(TakePackNumber(delta));
    TRY(Spend(size_bytes));
    std::string bytes;
    while (!delta.empty() && bytes.size() <= size_bytes)
      bytes += TRY(TakeDeltaPiece(delta, base.bytes.view()));
    if (bytes.size() != size_bytes) return MalformedPack();
    Add(base.type, std::move(bytes));
    return Ok{};
  }

  void Add(std::string_view type, std::string bytes) {
    Hasher hasher(HashAlgorithm::kSha1);
    hasher.Update(fmt::format("{} {}", type, bytes.size()) + '\0');
    hasher.Update(bytes);
    std::string id = hasher.Finish().Hex();
    if (objects_.emplace(id, Object{type, SharedBytes(std::move(bytes))}).second)
      new_ids_.push_back(std::move(id));
  }

  Result<std::string_view> Find(const std::string& id, std::string_view type) const {
    const auto found = objects_.find(id);
    if (found != objects_.end() && found->second.type == type) return found->second.bytes.view();
    return Error(Code::kIntegrity, "what its host sent lacks the {} {:.40}", type, id)
        .Hint("compare the repository with a clone of it that you trust");
  }

  /// A few trees that repeat one another can list any number of files, so all are counted.
  Status AddTree(const std::string& id, const std::string& folder) {
    for (std::string_view rest = TRY(Find(id, "tree")); !rest.empty();) {
      const auto [mode, name] = Cut(TakeUntil(rest, {"\0", 1}), " ");
      TRY(TakePackByte(rest));
      const std::string child = TRY(TakeGitId(rest));
      const std::string path = JoinPath(folder, name);
      if (++entries_ > limits::kArchiveEntries) return PackTooLarge();
      if (name.empty() || Contains(name, "/") || ToLower(name) == ".git" ||
          TRY(CleanPath(path).As(Code::kUnsafeArchive)) != path)
        return Error(Code::kUnsafeArchive, "the commit has a file named '{:.200}'", name);
      TRY(AddEntry(ParseUnsigned(mode, 8).value_or(0), child, path));
    }
    return Ok{};
  }

  Status AddEntry(std::uint64_t mode, const std::string& id, const std::string& path) {
    if (mode == 040000) return AddTree(id, path);
    if (mode == 0160000) return Ok{};
    const std::string_view bytes = TRY(Find(id, "blob"));
    TRY(Spend(bytes.size() + path.size()));
    if (mode == 0120000) {
      if (bytes.empty() || bytes.size() > limits::kPathBytes) return MalformedPack();
      files_.push_back({TarEntry::Kind::kSymlink, path, std::string(bytes)});
    } else {
      files_.push_back({TarEntry::Kind::kFile, path, "", (mode & 0100) != 0 ? 0755U : 0644U,
                        Content(std::string(bytes))});
    }
    return Ok{};
  }

  /// By their ids in hex, and the deltas by their bases'.
  std::map<std::string, Object> objects_;
  std::multimap<std::string, std::string> deltas_;
  std::vector<std::string> new_ids_;
  std::vector<TarEntry> files_;
  std::uint64_t spent_bytes_ = 0;
  std::size_t entries_ = 0;
};

}  // namespace

Result<std::vector<TarEntry>> FilesOfCommit(std::string_view pack, const Hash& commit) {
  GitObjects objects;
  TRY(objects.Read(pack));
  return objects.FilesOf(commit.Hex());
}

}  // namespace tidegate
