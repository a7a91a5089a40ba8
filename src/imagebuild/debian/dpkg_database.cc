#include "imagebuild/debian/dpkg_database.h"

#include "core/text.h"
#include "core/tree_path.h"
#include "registry-mirror/debian/package_record.h"

namespace tidegate::debian {

Status DpkgDatabase::Add(const DebArchive& package, State state) {
  const ControlFiles control = TRY(package.ReadControl());
  const auto found = control.find("control");
  const std::string_view text = found == control.end() ? "" : Trim(found->second);
  const Stanza stanza(text);
  std::string name(stanza["Package"]);
  if (stanza["Multi-Arch"] == "same") name += fmt::format(":{}", stanza["Architecture"]);
  if (name.empty() || !IsAlphanumericOr(name, "+-.:"))
    return Error(Code::kUnsafeArchive, "its control file names no package");
  status_ += fmt::format("{}\nStatus: install ok {}\n\n", text,
                         state == State::kInstalled ? "installed" : "unpacked");

  const auto put = [&](std::string_view kind, std::string content) {
    folder_.Put(fmt::format("info/{}.{}", name, kind),
                FileTree::File(Content(std::move(content)), 0755));
  };
  std::string list = "/.\n";
  for (const TarEntry& entry : package.entries()) list += fmt::format("/{}\n", entry.path);
  put("list", std::move(list));
  if (state == State::kInstalled) return Ok{};
  for (const auto& [kind, content] : control) {
    if (IsAmong(kind, "preinst postinst config templates triggers")) put(kind, content);
  }
  return Ok{};
}

void DpkgDatabase::PutInto(FileTree& root) && {
  folder_.Put("status", FileTree::File(Content(std::move(status_))));
  // The format in which a library's files have its architecture in their names.
  folder_.Put("info/format", FileTree::File(Content(std::string("1\n"))));
  // With no "triggers" folder, dpkg learns afresh which package is interested in what.
  for (const char* name : {"alternatives", "updates"}) folder_.MakeDirectory(name);
  root.Put("var/lib/dpkg", std::move(folder_));
}

}  // namespace tidegate::debian
