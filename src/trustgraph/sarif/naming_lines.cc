#include "trustgraph/sarif/naming_lines.h"

#include <algorithm>
#include <span>

#include "core/debian/traits.h"
#include "core/npm/traits.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::trust {
namespace {

using TextLines = std::span<const std::string_view>;

constexpr std::string_view kNameEnds = "\"'@:=<>!~[;,( \t\r";
constexpr std::size_t kLinesToVersion = 4;

/// The name that `text` starts with.
std::string_view LeadingName(std::string_view text) {
  for (const std::string_view prefix : {"npm:", "pypi:", "/"}) Consume(text, prefix);
  constexpr std::string_view kFolder = "node_modules/";
  const std::string_view path = text.substr(0, text.find_first_of("\"'"));
  if (const std::size_t last = path.rfind(kFolder); last != std::string_view::npos)
    text.remove_prefix(last + kFolder.size());
  return text.substr(0, text.find_first_of(kNameEnds, 1));
}

/// Whether a line starts a package's own entry, rather than naming it as a dependency.
bool StartsEntry(std::string_view line) {
  return line.ends_with('{') || line.ends_with(':') || line.ends_with("{}") ||
         line.starts_with("name =") || line.starts_with("\"name\":") || Contains(line, "\": [\"") ||
         Contains(line, "==") || line.starts_with("\"node_modules/");
}

bool MentionsVersion(std::string_view line, std::string_view version) {
  return std::ranges::count(Words(line, "\"'@:=^~;,()[]{}\\ \t\r"), version) > 0;
}

/// How surely `lines`, from the first on, are the entry of that version.
int Score(TextLines lines, std::string_view version) {
  const bool starts_entry = StartsEntry(lines.front());
  bool has_version = MentionsVersion(lines.front(), version);
  for (const std::string_view line : lines.subspan(1)) {
    if (!starts_entry || has_version) break;
    if (!line.starts_with("version") && !line.starts_with("\"version\"")) continue;
    has_version = MentionsVersion(line, version);
    break;
  }
  return 1 + (starts_entry ? 1 : 0) + (has_version ? 2 : 0);
}

std::vector<std::string_view> NamesIn(std::string_view line) {
  if (line.starts_with('#')) return {};
  std::vector<std::string_view> names;
  for (const std::string_view piece : Words(line, "\"'")) names.push_back(LeadingName(piece));
  return names;
}

Subject KeyOf(Ecosystem ecosystem, std::string_view name) {
  return {ecosystem, ecosystem == pypi::kEcosystem ? pypi::NormalizeName(name) : std::string(name)};
}

/// Keeps the best line that it has seen for each wanted subject.
class LineSearch {
 public:
  void Want(const Subject& subject) {
    wanted_[KeyOf(subject.ecosystem, subject.name)].try_emplace(subject.version);
  }

  void Read(const NamingFile& file) {
    std::vector<std::string_view> lines = Split(WithoutBom(file.text), "\n");
    for (std::string_view& line : lines) line = Trim(line);
    for (std::size_t i = 0; i < lines.size(); ++i) {
      // In a file that is all one line, reading it again for each name would take very long.
      constexpr std::size_t kMostScoredBytes = 1024;
      const std::vector<std::string_view> names = NamesIn(lines[i]);
      lines[i] = lines[i].substr(0, kMostScoredBytes);
      const TextLines near =
          TextLines(lines).subspan(i, std::min(kLinesToVersion, lines.size() - i));
      for (const std::string_view name : names) Offer(file, name, near, i + 1);
    }
  }

  std::optional<NamingLine> Find(const Subject& subject) const {
    const Best& best = wanted_.at(KeyOf(subject.ecosystem, subject.name)).at(subject.version);
    if (best.file == nullptr) return std::nullopt;
    return NamingLine{best.file->path, best.line};
  }

 private:
  struct Best {
    int score = 0;
    const NamingFile* file = nullptr;
    std::size_t line = 0;
  };

  void Offer(const NamingFile& file, std::string_view name, TextLines near, std::size_t line) {
    for (const Ecosystem ecosystem : {npm::kEcosystem, pypi::kEcosystem, debian::kEcosystem}) {
      if (file.ecosystem.value_or(ecosystem) != ecosystem) continue;
      const auto versions = wanted_.find(KeyOf(ecosystem, name));
      if (versions == wanted_.end()) continue;
      for (auto& [version, best] : versions->second) {
        if (const int score = Score(near, version); score > best.score) best = {score, &file, line};
      }
    }
  }

  std::map<Subject, std::map<std::string, Best>> wanted_;
};

/// The direct dependency through which a row is reached; itself if there is none.
Subject TopOf(const Subject& subject, const ReportRow& row) {
  if (row.via.empty()) return subject;
  return {subject.ecosystem, std::string(LeadingName(row.via.front()))};
}

}  // namespace

std::map<Subject, NamingLine> FindNamingLines(const Report& report,
                                              const std::vector<NamingFile>& files) {
  const Report flagged = report.OnlyFindings();
  if (flagged.rows().empty()) return {};
  LineSearch search;
  for (const auto& [subject, row] : flagged.rows()) {
    search.Want(subject);
    search.Want(TopOf(subject, row));
  }
  for (const NamingFile& file : files) search.Read(file);

  std::map<Subject, NamingLine> places;
  for (const auto& [subject, row] : flagged.rows()) {
    std::optional<NamingLine> place = search.Find(subject);
    if (!place) place = search.Find(TopOf(subject, row));
    if (!place && !files.empty()) {
      const auto first =
          std::ranges::find(files, std::optional(subject.ecosystem), &NamingFile::ecosystem);
      place = {first == files.end() ? files.front().path : first->path};
    }
    if (place) places.emplace(subject, *std::move(place));
  }
  return places;
}

}  // namespace tidegate::trust
