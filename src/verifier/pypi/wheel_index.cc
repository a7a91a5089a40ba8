// A wheel as an ArchiveIndex, and back.

#include <utility>

#include "verifier/pypi/wheel.h"

namespace tidegate::pypi {

Result<std::optional<Json>> Wheel::Index() const {
  ArchiveIndex index{bytes_};
  std::vector<Content> path_files;
  std::string hashes;
  for (const WheelFile& file : files_) {
    index.files.push_back({file.path, file.content,
                           (static_cast<int>(file.kind) << 8) |
                               (static_cast<int>(file.scheme) << 1) |
                               static_cast<int>(file.is_executable)});
    hashes += file.sha256.Hex();
    if (file.path.ends_with(".pth")) path_files.push_back(file.content);
  }
  Json commands = Json::Object();
  for (const auto& [command, target] : entry_points_)
    commands.Add(command, Json::Object({{"module", target.module}, {"function", target.function}}));
  Json startup = Json::Array();
  for (const auto& [path, code] : startup_files_)
    startup.Push(Json::Object({{"path", path}, {"code", code}}));
  return index.ToJson(path_files, Json::Object({{"metadata", metadata_},
                                                {"dist_info", dist_info_},
                                                {"hashes", hashes},
                                                {"commands", commands},
                                                {"startup", startup}}));
}

Result<Wheel> Wheel::FromIndex(const Release& release, ArchiveIndex index, JsonView notes,
                               const ArchiveFacts& facts) {
  constexpr std::size_t kHexDigits = 64;
  Wheel wheel(release);
  wheel.bytes_ = index.bytes;
  wheel.metadata_ = notes["metadata"].Text();
  wheel.dist_info_ = notes["dist_info"].Text();
  wheel.executables_ = facts.executables;
  for (const auto& [command, target] : notes["commands"].Members()) {
    wheel.entry_points_[std::string(command)] = {target["module"].Text(),
                                                 target["function"].Text()};
  }
  for (const JsonView file : notes["startup"].Items())
    wheel.startup_files_.push_back({file["path"].Text(), file["code"].Text()});
  std::string_view hashes = notes["hashes"].String().value_or("");
  wheel.files_.reserve(index.files.size());
  for (auto& [path, content, flags] : index.files) {
    std::optional<Hash> sha256 =
        Hash::FromHex(HashAlgorithm::kSha256, hashes.substr(0, kHexDigits));
    if (!sha256) return Error(Code::kIntegrity, "the stored index of its wheel is damaged");
    hashes.remove_prefix(kHexDigits);
    wheel.files_.push_back({.scheme = static_cast<WheelFile::Scheme>((flags >> 1) & 3),
                            .path = std::move(path),
                            .content = std::move(content),
                            .sha256 = *std::move(sha256),
                            .is_executable = (flags & 1) != 0,
                            .kind = static_cast<FileKind>(flags >> 8)});
  }
  return wheel;
}

}  // namespace tidegate::pypi
