#include "api/policy_file.h"

#include <sys/stat.h>

#include "core/limits.h"
#include "core/toml.h"

namespace tidegate::api {
namespace {

std::vector<Path> ListsNamedBy(const Path& policy) {
  std::vector<Path> lists;
  const Result<std::string> text = ReadFile(policy, limits::kProjectFileBytes);
  const Result<JsonDocument> document = ParseToml(text ? *text : "");
  if (!document) return lists;
  for (const auto& [name, table] : document->root().Members()) {
    for (const auto& [key, value] : table.Members()) {
      if (!key.ends_with("_files")) continue;
      for (const std::string& file : value.Strings()) lists.push_back(policy.parent_path() / file);
    }
  }
  return lists;
}

}  // namespace

std::string StampOf(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "-";
  return fmt::format("{}.{}.{}.{} ", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

PolicyFile::PolicyFile(const Path& home, const ContextOptions& options)
    : file_(std::filesystem::absolute(options.policy_file.empty() ? home / "policy.toml"
                                                                  : options.policy_file)),
      may_be_absent_(options.policy_file.empty()),
      offline_(options.offline) {}

std::string PolicyFile::Stamp() const {
  std::string stamp = StampOf(file_);
  for (const Path& list : lists_) stamp += StampOf(list);
  return stamp;
}

Result<LoadedPolicy> PolicyFile::Load() {
  lists_ = ListsNamedBy(file_);
  loaded_stamp_ = Stamp();
  std::error_code ignored;
  may_be_absent_ = may_be_absent_ &&
                   symlink_status(file_, ignored).type() == std::filesystem::file_type::not_found;
  Policy policy = TRY(may_be_absent_ ? Policy::Parse("") : Policy::Load(file_));
  policy.network.offline = offline_;
  auto settings = std::make_shared<const ServerSettings>(
      TRY(ServerSettings::Parse(policy.text, file_.parent_path()).While(file_.string())));
  return LoadedPolicy{std::move(policy), std::move(settings)};
}

bool PolicyFile::HasSettledOnChange() {
  const std::string stamp = Stamp();
  return std::exchange(seen_stamp_, stamp) == stamp && stamp != loaded_stamp_;
}

}  // namespace tidegate::api
