#include "workflow/reuse/project_reads.h"

#include <algorithm>

#include "core/digest.h"
#include "core/limits.h"
#include "core/text.h"

namespace tidegate {
namespace {

std::string AnswerOf(const Result<std::optional<std::string>>& text) {
  if (!text) return "unreadable";
  return *text ? Digest::Of(**text).Hex() : "absent";
}

std::string AnswerOf(const std::vector<std::string>& folders) {
  return Digest::Of(Join(folders, "/")).Hex();
}

Json ObjectOf(const std::map<std::string, std::string>& answers) {
  Json json = Json::Object();
  for (const auto& [path, answer] : answers) json.Add(path, answer);
  return json;
}

}  // namespace

ProjectFiles ProjectReads::Watch(ProjectFiles files) {
  files.read = [this, read = files.read](std::string_view path, std::uint64_t max_bytes) {
    Result<std::optional<std::string>> text = read(path, max_bytes);
    files_[std::string(path)] = AnswerOf(text);
    return text;
  };
  files.list_folders = [this, list = files.list_folders](std::string_view path) {
    std::vector<std::string> names = list(path);
    folders_[std::string(path)] = AnswerOf(names);
    return names;
  };
  return files;
}

Json ProjectReads::ToJson() const {
  return Json::Object({{"files", ObjectOf(files_)}, {"folders", ObjectOf(folders_)}});
}

bool ProjectReads::StillHold(JsonView json, const ProjectFiles& files) {
  return std::ranges::all_of(json["files"].Members(),
                             [&](const auto& read) {
                               return read.second.String() ==
                                      AnswerOf(files.read(read.first, limits::kProjectFileBytes));
                             }) &&
         std::ranges::all_of(json["folders"].Members(), [&](const auto& listed) {
           return listed.second.String() == AnswerOf(files.list_folders(listed.first));
         });
}

}  // namespace tidegate
