#include "registry-mirror/apt_sources.h"

#include "core/file.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"

namespace tidegate {
namespace {

constexpr std::string_view kDebianSuites =
    "bullseye bookworm trixie forky duke oldstable stable testing unstable sid";

/// By what the indexes that apt has fetched say of themselves.
std::string MirrorByLabel(AskProgram ask, bool security) {
  const std::string targets =
      ask("apt-get", {"indextargets", "--format", "$(LABEL) $(REPO_URI)"}, "");
  for (const std::string_view line : Words(targets, "\n")) {
    const auto [label, url] = Cut(line, " ");
    if (label == (security ? "Debian-Security" : "Debian")) return std::string(url);
  }
  return "";
}

/// By its sources alone, since most containers have no indexes. Other vendors name their suites
/// after Debian's too, but have none for updates, and keep to files of their own.
std::string MirrorBySuite(AskProgram ask, bool security) {
  const std::string targets = ask("apt-get",
                                  {"indextargets", "--no-release-info", "--format",
                                   "$(RELEASE) $(COMPONENT) $(REPO_URI) $(SOURCESENTRY)"},
                                  "");
  std::string in_debians_file;
  for (const std::string_view line : Words(targets, "\n")) {
    const std::vector<std::string_view> fields = Words(line);
    if (fields.size() < 4 || fields[1] != "main") continue;
    const auto [suite, pocket] = Cut(fields[0], "-");
    if (!IsAmong(suite, kDebianSuites)) continue;
    if (pocket == (security ? "security" : "updates")) return std::string(fields[2]);
    if (!security && pocket.empty() && in_debians_file.empty() &&
        IsAmong(BaseName(Cut(fields[3], ":").first), "sources.list debian.sources")) {
      in_debians_file = fields[2];
    }
  }
  return in_debians_file;
}

}  // namespace

std::string AskAptForMirror(AskProgram ask, bool security) {
  std::string found = MirrorByLabel(ask, security);
  if (found.empty()) found = MirrorBySuite(ask, security);
  std::string_view file = found;
  if (!Consume(file, "mirror+file:")) return found;
  // Debian's cloud images name a file that lists their mirrors.
  if (file.ends_with('/')) file.remove_suffix(1);
  const Result<std::string> list = ReadFile(file, limits::kMiB);
  return list && !Words(*list).empty() ? std::string(Words(*list).front()) : "";
}

}  // namespace tidegate
