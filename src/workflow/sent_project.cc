#include "workflow/sent_project.h"

#include "core/atomic_file.h"
#include "core/json_writer.h"
#include "core/random.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

std::string WithoutPath(std::string_view text, const std::string& path) {
  return ReplaceAll(ReplaceAll(text, path + "/", ""), path, "the project");
}

}  // namespace

Result<std::unique_ptr<SentProject>> SentProject::Write(const Store& store,
                                                        const FileTexts& files) {
  UniqueFd hold = TRY(store.HoldOffCollector());
  // A project with no name is named after its folder, so that is the same every time.
  const Path folder = (store.staging() / (".tidegate-" + RandomHex(24)) / "app").lexically_normal();
  std::unique_ptr<SentProject> project(new SentProject(std::move(hold), folder));
  TRY(MakeDirectories(folder));
  for (const auto& [path, text] : files) {
    for (std::string_view above = ParentOf(path); !above.empty(); above = ParentOf(above)) {
      if (files.contains(std::string(above)))
        return Error(Code::kBadInput, "'{:.250}' is both a file and a folder", above);
    }
    TRY(WriteCacheFile(folder / TRY(CleanPath(path)), text, store.staging()));
  }
  return project;
}

SentProject::~SentProject() {
  std::error_code left_for_the_collector;
  std::filesystem::remove_all(folder_.parent_path(), left_for_the_collector);
}

std::string SentProject::WithoutFolder(std::string_view json) const {
  const std::string quoted = Json(folder_.string()).Compact();
  return WithoutPath(json, quoted.substr(1, quoted.size() - 2));
}

Error SentProject::WithoutFolder(const Error& error) const {
  return Error(error.code(), "{}", WithoutPath(error.message(), folder_))
      .Hint(WithoutPath(error.hint(), folder_));
}

}  // namespace tidegate
