#include "workflow/home/policy_reading.h"

#include "core/text.h"
#include "gate/decision_file.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

constexpr std::string_view kWholePolicy =
    "# Ours.\n[gate]\nmin_release_age_days = 30\n\n[lists]\ndeny = [\"npm:left\"]\n\n[rules]\n"
    "deprecated = \"deny\"\n";

std::string Rejections(const std::vector<std::string>& names) {
  std::vector<Decision> decisions;
  decisions.reserve(names.size());
  for (const std::string& name : names)
    decisions.push_back({.key = {"npm", name, "unfamiliar"}, .by = "ana", .reason = "no"});
  return FormatDecisions(decisions);
}

TEST_CASE("APolicyOrListThatIsCutAtAnyByteIsNotAnEdit") {
  for (const std::string& whole :
       {std::string(kWholePolicy), ReplaceAll(kWholePolicy, "\n", "\r\n"),
        std::string("npm:left-pad\nnpm:left\nnpm:left-p\nnpm:left-pad2\n"),
        Rejections({"a", "b", "c"})}) {
    for (std::size_t size = 0; size < Trim(whole).size(); ++size) {
      CAPTURE(whole.substr(0, size));
      CHECK(ClassifyChange(whole, whole.substr(0, size)) != TextChange::kEdited);
    }
  }
}

TEST_CASE("AnEditWhoseWriteStoppedIsCutShort") {
  const std::string edited = ReplaceAll(kWholePolicy, "30", "14");
  CHECK(ClassifyChange(kWholePolicy, Cut(edited, "[rules]").first) == TextChange::kCutShort);
  CHECK(ClassifyChange(kWholePolicy, Cut(edited, "deny = ").first) == TextChange::kCutShort);
  CHECK(ClassifyChange("npm:a\nnpm:b\n", "# npm:a\n") == TextChange::kEmptied);
  CHECK(ClassifyChange("# npm:a\nnpm:a\n", "# npm:a\n") == TextChange::kEmptied);
}

TEST_CASE("OrdinaryEditsOfAPolicyOrListAreNoLoss") {
  const std::string whole(kWholePolicy);
  const std::vector<std::pair<std::string, std::string>> edits = {
      {whole, whole + "yanked = \"deny\"\n"},
      {whole, ReplaceAll(whole, "deny = [\"npm:left\"]\n", "")},
      {whole, ReplaceAll(whole, "\"deny\"", "\"warn\"")},
      {whole, ReplaceAll(whole, "deprecated", "# deprecated")},
      {whole, "\xEF\xBB\xBF" + ReplaceAll(whole, "\n", "\r\n")},
      {whole, std::string(Trim(whole))},
      {whole, "[rules]\nyanked = \"deny\"\n"},
      {whole + "# The end.\n", whole},
      {"version = 1\na = 1\n", "b = 2\nc = 3\nversion = 1\n"},
      {"a = 30\n", "a = 3\n"},
      {"npm:a\nnpm:b\n", "npm:b\nnpm:a\n"},
      {"npm:a\nnpm:b\n", "npm:b\n"},
      {"npm:a # why\n", "npm:a"},
      {"# Ours.\nnpm:a\twhy\nnpm:b\n", "# Ours.\n#npm:a\twhy\n# npm:b\n"},
      {"# Nothing yet.\n", ""},
      {Rejections({"a", "b", "c"}), Rejections({"a", "c"})},
      {Rejections({"a", "b"}), Rejections({"a", "b", "c"})},
  };
  for (const auto& [former, now] : edits) {
    CAPTURE(former, now);
    CHECK(ClassifyChange(former, now) == TextChange::kEdited);
  }
}

}  // namespace
}  // namespace tidegate::test
