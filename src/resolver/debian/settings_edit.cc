#include "resolver/debian/settings_edit.h"

#include <algorithm>

#include "core/text.h"
#include "core/text_file.h"
#include "core/toml.h"
#include "resolver/toml/editor.h"

namespace tidegate::debian {
namespace {

Status PutPackage(const Spec& spec, std::string& text) {
  const JsonDocument before = TRY(ParseToml(text));
  const JsonView list = before["runtime"]["packages"];
  const std::vector<std::string> entries = list.Strings();
  std::optional<std::size_t> at;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (Cut(entries[i], "=").first == spec.package.name()) at = i;
  }
  if (at && spec.version.empty()) return Ok{};

  const TomlEditor::KeyPath path = {"runtime", "packages"};
  if (list) {
    TomlEditor(text).PutInList(path, entries.size(), at, spec.ToString());
  } else {
    TomlEditor(text).AddList(path, spec.ToString());
  }
  const Result<JsonDocument> after = ParseToml(text);
  if (after && std::ranges::count((*after)["runtime"]["packages"].Strings(), spec.ToString()) > 0)
    return Ok{};
  return Error(Code::kBadInput, "runtime.packages is written in a form that cannot be edited")
      .Hint("add the package by hand, or make it a list under a [runtime] header");
}

}  // namespace

Result<std::string> WithPackages(std::string_view settings, const std::vector<Spec>& specs) {
  std::string text = TRY(DecodeText(settings));
  for (const Spec& spec : specs) TRY(PutPackage(spec, text));
  return EncodeLike(settings, text);
}

}  // namespace tidegate::debian
