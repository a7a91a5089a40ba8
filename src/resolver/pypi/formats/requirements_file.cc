#include "resolver/pypi/formats/requirements_file.h"

#include <algorithm>
#include <array>

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "registry-mirror/url.h"
#include "resolver/pypi/formats/project_text.h"
#include "resolver/pypi/formats/tool_settings.h"

namespace tidegate::pypi::formats {
namespace {

/// Where `sign` first begins a word, or the end of the line.
std::size_t FindAtWordStart(std::string_view line, char sign) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == sign && (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t')) return at;
  }
  return line.size();
}

std::vector<std::string> UnquotedWords(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 && (c == ' ' || c == '\t')) {
      words.emplace_back();
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

}  // namespace

std::vector<RequirementLine> SplitRequirementLines(std::string_view text) {
  std::vector<RequirementLine> lines;
  RequirementLine line;
  std::string joined;
  std::size_t number = 0;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t stop = std::min(text.find_first_of("\r\n", start), text.size());
    std::string_view piece = text.substr(start, stop - start);
    start = stop + (text.substr(stop).starts_with("\r\n") ? 2 : 1);
    ++number;

    piece = piece.substr(0, FindAtWordStart(piece, '#'));
    const bool continues = Trim(piece).ends_with('\\');
    if (continues) piece = piece.substr(0, piece.rfind('\\'));
    if (const std::string_view words = Trim(piece); !words.empty()) {
      const auto offset = static_cast<std::size_t>(words.data() - text.data());
      if (line.number == 0) line = {.number = number, .begin = offset};
      line.end = offset + words.size();
    }
    joined += piece;
    if (continues && start < text.size()) continue;

    const std::string_view whole = joined;
    const std::size_t options_at = FindAtWordStart(whole, '-');
    line.requirement = Trim(whole.substr(0, options_at));
    line.option_text = whole.substr(options_at);
    line.options = UnquotedWords(line.option_text);
    if (line.number != 0) lines.push_back(line);
    line = {};
    joined.clear();
  }
  return lines;
}

namespace {

constexpr std::size_t kIncludeDepth = 32;
constexpr std::size_t kIncludedFiles = 1000;

struct PipOption {
  enum class Use : std::uint8_t {
    kInclude,
    kConstrain,
    kEditable,
    kHash,
    kIndex,
    kPin,
    kWheels,
    kIgnore
  };
  std::string_view name;
  std::string_view letter;
  Use use = Use::kIgnore;
  bool has_value = true;
};

constexpr std::array<PipOption, 21> kPipOptions = {{
    {"--requirement", "-r", PipOption::Use::kInclude},
    {"--constraint", "-c", PipOption::Use::kConstrain},
    {"--editable", "-e", PipOption::Use::kEditable},
    {"--hash", "", PipOption::Use::kHash},
    {"--index-url", "-i", PipOption::Use::kIndex},
    {"--pypi-url", "", PipOption::Use::kIndex},
    {"--extra-index-url", "", PipOption::Use::kIndex},
    {"--find-links", "-f", PipOption::Use::kIndex},
    {"--require-hashes", "", PipOption::Use::kPin, false},
    {.name = "--no-index", .has_value = false},
    {.name = "--pre", .has_value = false},
    {.name = "--prefer-binary", .has_value = false},
    {"--trusted-host"},
    {"--no-binary"},
    {"--only-binary", "", PipOption::Use::kWheels},
    {"--all-releases"},
    {"--only-final"},
    {"--use-feature"},
    {"--global-option"},
    {"--install-option"},
    {"--config-settings", "-C"},
}};

using GivenOptions = std::vector<std::pair<PipOption, std::string>>;

Result<GivenOptions> ParsePipOptions(const std::vector<std::string>& words) {
  GivenOptions given;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    const bool is_long = word.starts_with("--");
    auto [name, value] = is_long ? Cut(word, "=") : std::pair(word.substr(0, 2), word);
    if (!is_long) value.remove_prefix(name.size());
    const auto* option =
        std::ranges::find(kPipOptions, name, is_long ? &PipOption::name : &PipOption::letter);
    if (option == kPipOptions.end()) {
      return Error(Code::kBadInput, "'{:.40}' is not an option of requirements files",
                   WithoutSecrets(is_long ? name : word))
          .Hint("remove it, or put each requirement on a line of its own");
    }
    if (option->has_value && value.empty()) {
      if (++at == words.size()) return Error(Code::kBadInput, "{} needs a value", name);
      value = words[at];
    }
    given.emplace_back(*option, value);
    // The rest of an editable's line is its marker.
    if (option->use == PipOption::Use::kEditable) break;
  }
  return given;
}

bool IsPathOrUrl(std::string_view text) {
  const std::string_view start = text.substr(0, text.find_first_of("@;[<>=! \t"));
  return start.starts_with('.') || start.find_first_of("/\\") != std::string_view::npos ||
         start.starts_with("file:") || IsArchiveName(start);
}

/// Such as "./pkg[extra] ; marker" or "git+https://…#egg=name". As for pip run in the project's
/// folder, a path starts there and not at the file that holds it.
Result<Dependency> ParsePathOrUrl(std::string_view text, std::string_view base = "") {
  auto [place, marker] = Cut(text, Contains(text, "://") ? "; " : ";");
  place = Trim(place);
  Dependency dependency;
  if (const std::size_t open = place.rfind('['); open != std::string::npos && place.back() == ']') {
    dependency = TRY(Dependency::Parse(fmt::format("x{}", place.substr(open)), ""));
    place = Trim(place.substr(0, open));
  }
  const std::string_view egg = Cut(place, "egg=").second;
  dependency.name = NormalizeName(egg.substr(0, egg.find_first_of("&[=")));
  dependency.marker = TRY(ParseOptionalMarker(marker));
  const bool is_url = Contains(place, "://") && !place.starts_with("file:");
  dependency.PointAt(is_url ? place : Cut(place, "#egg=").first, base);
  if (const std::string file = FilenameIn(place); is_url && egg.empty() && file.ends_with(".whl"))
    dependency.name = NormalizeName(Cut(file, "-").first);
  return dependency;
}

Result<Hash> ParseHashOption(std::string_view value) {
  LockedPackage holder{.name = "this line"};
  TRY(AddHash(value, holder));
  if (!holder.hashes.empty()) return holder.hashes.front();
  return Error(Code::kBadInput, "--hash takes sha256, sha384 or sha512")
      .Hint("write it as --hash=sha256:DIGITS");
}

class RequirementsReader {
 public:
  explicit RequirementsReader(const ProjectFiles& files) : files_(files) {}

  Status ReadOne(const std::string& path, bool is_constraint) {
    if (std::ranges::find(open_, path) != open_.end()) {
      return Error(Code::kBadInput, "{} includes itself", path).Hint("remove one -r or -c line");
    }
    if (!seen_.emplace(path, is_constraint).second) return Ok{};
    if (open_.size() >= kIncludeDepth || seen_.size() > kIncludedFiles) {
      return Error(Code::kBadInput, "-r and -c pass the limit of {} levels or {} files",
                   kIncludeDepth, kIncludedFiles);
    }
    const std::optional<std::string> text = TRY(ReadText(files_, path, bytes_left_));
    if (!text) return Error(Code::kBadInput, "{} does not exist", files_.NameOf(path));
    bytes_left_ -= std::min<std::uint64_t>(bytes_left_, text->size());
    if (static_cast<std::size_t>(std::ranges::count(*text, '\n')) > 10 * limits::kPackagesInTree) {
      return Error(Code::kBadInput, "{} has more than the limit of {} lines", path,
                   10 * limits::kPackagesInTree);
    }
    open_.push_back(path);
    for (const RequirementLine& line : SplitRequirementLines(*text)) {
      const std::string place = fmt::format("{}: line {}", path, line.number);
      TRY(ReadLine(line, {.place = place, .is_constraint = is_constraint}).While(place));
    }
    open_.pop_back();
    return Ok{};
  }

  RequirementsFile result;

 private:
  Status ReadLine(const RequirementLine& line, RequirementsFile::Entry entry) {
    std::string text = line.requirement;
    for (const auto& [option, value] : TRY(ParsePipOptions(line.options))) {
      if (option.use != PipOption::Use::kEditable) {
        TRY(Apply(option, value, entry));
      } else if (text.empty()) {
        text = EditableIn(line, value);
      } else {
        return Error(Code::kBadInput, "-e must begin its line");
      }
    }
    if (text.empty() && entry.hashes.empty()) return Ok{};
    if (text.empty()) {
      return Error(Code::kBadInput, "--hash follows no requirement")
          .Hint("end the line before it with a backslash");
    }
    const bool is_bare_editable = line.requirement.empty() && !Contains(text, "@");
    entry.dependency = TRY(is_bare_editable || IsPathOrUrl(text) ? ParsePathOrUrl(text)
                                                                 : Dependency::Parse(text, ""));
    std::ranges::copy(entry.hashes, std::back_inserter(entry.dependency.pin.hashes));
    if (result.entries.size() >= limits::kPackagesInTree) {
      return Error(Code::kBadInput, "more than the limit of {} packages", limits::kPackagesInTree);
    }
    (entry.is_constraint ? result.declared.constraints : result.declared.base)
        .push_back(entry.dependency);
    result.entries.push_back(std::move(entry));
    return Ok{};
  }

  /// What follows -e, with the marker's quotes, which splitting into words took away.
  static std::string EditableIn(const RequirementLine& line, const std::string& value) {
    const std::string_view marker = Cut(line.option_text, ";").second;
    std::string text(Cut(value, ";").first);
    const auto at = std::ranges::find(line.options, "@");
    if (at != line.options.end() && at + 1 != line.options.end()) text += " @ " + at[1];
    return marker.empty() ? text : fmt::format("{} ; {}", text, marker);
  }

  Status Apply(const PipOption& option, const std::string& value, RequirementsFile::Entry& entry) {
    using Use = PipOption::Use;
    if (option.use == Use::kInclude || option.use == Use::kConstrain) {
      return Include(value, option.use == Use::kConstrain);
    }
    if (option.use == Use::kHash) entry.hashes.push_back(TRY(ParseHashOption(value)));
    if (option.use == Use::kHash || option.use == Use::kPin) {
      result.is_hashed = true;
    } else if (option.use == Use::kIndex) {
      result.declared.indexes.push_back(
          {WithoutSecrets(value), fmt::format("{}: {}", entry.place, option.name)});
    } else if (option.use == Use::kWheels) {
      AddOnlyWheels(value, result.declared.only_wheels);
    } else {
      result.declared.ignored.push_back(fmt::format("{}: {}", open_.back(), option.name));
    }
    return Ok{};
  }

  Status Include(const std::string& place, bool is_constraint) {
    if (Contains(place, "${")) {
      return Error(Code::kBadInput, "variables such as ${{NAME}} are not expanded")
          .Hint("write the path in the file");
    }
    const auto path = ResolvePath(ParentOf(open_.back()), ReplaceAll(place, "\\", "/"));
    if (!path || Contains(place, "://")) {
      return Error(Code::kBadInput, "{:.200} is outside the project", WithoutSecrets(place))
          .Hint("copy that file into the project's folder");
    }
    return ReadOne(*path, is_constraint);
  }

  const ProjectFiles& files_;
  std::vector<std::string> open_;
  std::set<std::pair<std::string, bool>> seen_;
  std::uint64_t bytes_left_ = limits::kProjectFileBytes;
};

}  // namespace

Result<Dependency> ParseMaybeEditable(std::string_view text, std::string_view base) {
  if (Consume(text, "-e ")) text = Trim(text);
  return IsPathOrUrl(text) ? ParsePathOrUrl(text, base) : Dependency::Parse(text, base);
}

Result<RequirementsFile> RequirementsFile::Read(const ProjectFiles& files,
                                                const std::string& path) {
  RequirementsReader reader(files);
  TRY(reader.ReadOne(path, false));
  reader.result.declared.file = path;
  return std::move(reader.result);
}

Status RequirementsFile::Lock(Reading& reading) const {
  // A constraint, or another line on the same package, may hold the pin and hashes.
  std::map<std::string, const Entry*> pins;
  const auto is_pin = [](const Entry& entry) {
    return !entry.hashes.empty() && entry.dependency.specifier.ExactVersion();
  };
  for (const Entry& entry : entries) {
    if (is_pin(entry) && entry.dependency.marker.Holds(reading.environment)) {
      pins.emplace(entry.dependency.name, &entry);
    }
  }
  for (const Entry& entry : entries) {
    const Dependency& dependency = entry.dependency;
    if (dependency.kind != Dependency::Kind::kRegistry) continue;
    if (!is_pin(entry) && !entry.is_constraint && !pins.contains(dependency.name)) {
      return Error(Code::kBadInput, "{}: {} has no {}, though the file pins by hash", entry.place,
                   dependency.name, dependency.specifier.ExactVersion() ? "--hash" : "== version")
          .Hint("give every requirement an exact version and a --hash, or remove all hashes");
    }
    if (!is_pin(entry) || !reading.Wants(dependency.marker)) continue;
    TRY(reading.AddLocked({dependency.name, *dependency.specifier.ExactVersion(), entry.hashes})
            .While(entry.place));
  }
  return Ok{};
}

}  // namespace tidegate::pypi::formats
