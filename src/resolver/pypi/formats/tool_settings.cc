#include "resolver/pypi/formats/tool_settings.h"

#include <algorithm>
#include <array>

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"
#include "registry-mirror/url.h"
#include "resolver/pypi/formats/project_text.h"

namespace tidegate::pypi::formats {
namespace {

using Cutoff = ReleaseLimits::Cutoff;

/// Such as "1 week", "36h", "2 days 12 hours" or ISO 8601's "P1DT12H".
std::optional<std::int64_t> ParseAge(std::string_view written) {
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 5> kUnits = {{
      {"w wk wks week weeks", 7 * kSecondsPerDay},
      {"d day days", kSecondsPerDay},
      {"h hr hrs hour hours", kSecondsPerHour},
      {"m min mins minute minutes", 60},
      {"s sec secs second seconds", 1},
  }};
  constexpr std::uint64_t kLargestNumber = 1'000'000'000;
  const std::string lower = ToLower(written);
  std::string_view text = Trim(Cut(lower, " ago").first);
  // In ISO 8601, an M before the T is a month, which has no fixed length.
  if (Consume(text, "p") && Contains(Cut(text, "t").first, "m")) return std::nullopt;
  if (lower.starts_with('p')) Consume(text, "t");
  std::optional<std::int64_t> seconds;
  for (int parts = 0; !text.empty(); ++parts) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    std::string_view unit = Trim(Cut(TakeUntil(text, "0123456789"), ",").first);
    if (unit.size() == 2 && unit.ends_with('t')) unit.remove_suffix(1);
    const std::optional<std::uint64_t> number = ParseUnsigned(digits);
    const auto* known =
        std::ranges::find_if(kUnits, [&](const auto& each) { return IsAmong(unit, each.first); });
    if (!number || *number > kLargestNumber || known == kUnits.end() || parts == std::ssize(kUnits))
      return std::nullopt;
    seconds = seconds.value_or(0) + (static_cast<std::int64_t>(*number) * known->second);
  }
  return seconds;
}

Result<Cutoff> ParseCutoff(JsonView value) {
  if (!value || value.Bool() == false) return Cutoff();
  const std::string text = value.Text();
  if (const std::optional<Timestamp> time = ParseTimestamp(text)) {
    // A date takes in the whole of that day.
    return Cutoff{.time = *time + (Contains(text, ":") ? 0 : kSecondsPerDay - 1)};
  }
  if (const std::optional<std::int64_t> age = ParseAge(text)) return Cutoff{.age_seconds = *age};
  return Error(Code::kBadInput, "{:.100} is neither a time nor an age", value.Dump())
      .Hint(R"(write it as "2026-01-31", "2026-01-31T12:00:00Z" or "7 days")");
}

Status ReadUvLimits(JsonView uv, ReleaseLimits& limits) {
  if (uv["exclude-newer"])
    limits.cutoff = TRY(ParseCutoff(uv["exclude-newer"]).While("exclude-newer"));
  for (const auto& [name, value] :
       TRY(EntriesIn(uv["exclude-newer-package"], "exclude-newer-package"))) {
    limits.cutoffs[NormalizeName(name)] =
        TRY(ParseCutoff(value).While(fmt::format("exclude-newer-package.{}", name)));
  }
  if (uv["no-build"].IsTrue()) limits.only_wheels.insert(":all:");
  for (const char* key : {"no-build-package", "only-binary"})
    AddOnlyWheels(Join(uv[key].Strings(), ","), limits.only_wheels);
  if (uv["resolution"]) limits.resolution = uv["resolution"].Text();
  if (uv["prerelease"]) limits.takes_prereleases = uv["prerelease"].Text() == "allow";
  return Ok{};
}

/// `prefix` leads to a key of `uv`, for messages.
void ListUvSettings(JsonView uv, const std::string& prefix, PythonProject& project) {
  for (const auto& [key, value] : uv.Members()) {
    const std::string place = prefix + std::string(key);
    if (IsAmong(key, kUvIndexKeys)) {
      AddUvIndexes(value, place, project.indexes);
    } else if (!IsAmong(key, kUvLimitKeys) && !IsAmong(key, "pip only-binary")) {
      project.ignored.push_back(place);
    }
  }
}

Status ReadUvSettings(JsonView pyproject, Reading& reading) {
  PythonProject& project = reading.project;
  const auto own = TRY(ReadDocument(reading.files, "uv.toml", limits::kManifestBytes));
  // uv reads its settings from one place, and prefers its own file.
  const JsonView uv = own ? own->root() : pyproject["tool"]["uv"];
  const std::string prefix = own ? "uv.toml: " : "pyproject.toml: tool.uv.";
  TRY(ReadUvLimits(uv, project.limits).While(own ? "uv.toml" : "pyproject.toml: tool.uv"));
  if (own || !reading.has_read_pyproject) ListUvSettings(uv, prefix, project);
  for (const std::string_view key : Words(kUvLimitKeys)) {
    if (own && pyproject["tool"]["uv"][key])
      project.ignored.push_back(fmt::format("pyproject.toml: tool.uv.{}, beside uv.toml", key));
  }
  if (!uv["pip"]) return Ok{};
  // That table is for `uv pip`, which installs any manifest but a pyproject.toml.
  if (project.manifest == "pyproject.toml") {
    project.ignored.push_back(prefix + "pip");
    return Ok{};
  }
  ListUvSettings(uv["pip"], prefix + "pip.", project);
  return ReadUvLimits(uv["pip"], project.limits).While(prefix + "pip");
}

Status ReadPoetrySettings(Reading& reading) {
  const auto settings = TRY(ReadDocument(reading.files, "poetry.toml", limits::kManifestBytes));
  if (!settings) return Ok{};
  ReleaseLimits& limits = reading.project.limits;
  const JsonView solver = (*settings)["solver"];
  if (const JsonView age = solver["min-release-age"]) {
    constexpr std::int64_t kMostDays = 100'000;
    const std::int64_t days = age.Integer().value_or(-1);
    if (days < 0 || days > kMostDays) {
      return Error(Code::kBadInput, "poetry.toml: solver.min-release-age is no number of days")
          .Hint("write it as min-release-age = 7");
    }
    limits.cutoff = {.age_seconds = days * kSecondsPerDay};
  }
  const std::string spared = Join(solver["min-release-age-exclude"].Strings(), ",");
  for (const std::string_view name : Words(spared, ", ")) limits.cutoffs[NormalizeName(name)] = {};
  const JsonView wheels = (*settings)["installer"]["only-binary"];
  AddOnlyWheels(wheels.IsTrue() ? ":all:" : Join(wheels.Strings(), ","), limits.only_wheels);
  for (const auto& [table, key] : {std::pair("installer", "no-binary"),
                                   {"installer", "build-config-settings"},
                                   {"solver", "min-release-age-exclude-source"}}) {
    if ((*settings)[table][key])
      reading.project.ignored.push_back(fmt::format("poetry.toml: {}.{}", table, key));
  }
  return Ok{};
}

Status ReadPdmSettings(JsonView resolution, ReleaseLimits& limits) {
  if (const JsonView newest = resolution["exclude-newer"]) {
    limits.cutoff =
        TRY(ParseCutoff(newest).While("pyproject.toml: tool.pdm.resolution.exclude-newer"));
  }
  AddOnlyWheels(Join(resolution["only-binary"].Strings(), ","), limits.only_wheels);
  limits.takes_prereleases |= resolution["allow-prereleases"].IsTrue();
  return Ok{};
}

}  // namespace

void AddUvIndexes(JsonView value, const std::string& place, std::vector<IndexOption>& indexes) {
  for (const JsonView index : OneOrMany(value))
    indexes.push_back({WithoutSecrets((index.IsObject() ? index["url"] : index).Text()), place});
}

void AddOnlyWheels(std::string_view list, Names& names) {
  for (const std::string_view name : Words(list, ", ")) {
    if (name == ":none:") {
      names.clear();
    } else {
      names.insert(name == ":all:" ? std::string(name) : NormalizeName(name));
    }
  }
}

Status ReadToolSettings(Reading& reading) {
  PythonProject& project = reading.project;
  const auto document = TRY(ReadDocument(reading.files, "pyproject.toml", limits::kManifestBytes));
  const JsonView pyproject = document ? document->root() : JsonView();
  TRY(ReadUvSettings(pyproject, reading));
  TRY(ReadPoetrySettings(reading));
  TRY(ReadPdmSettings(pyproject["tool"]["pdm"]["resolution"], project.limits));
  for (const auto& [tool, key] : {std::pair("hatch", "envs"),
                                  {"pixi", "dependencies"},
                                  {"pixi", "pypi-dependencies"},
                                  {"flit", "metadata"}}) {
    if (pyproject["tool"][tool][key])
      project.ignored.push_back(fmt::format("pyproject.toml: tool.{}.{}", tool, key));
  }
  for (const std::string_view name : Words(kUnreadPythonFiles)) {
    if (const auto text = reading.files.read(name, limits::kProjectFileBytes); !text || *text)
      project.ignored.push_back(fmt::format("{}: it is not read", name));
  }
  return Ok{};
}

}  // namespace tidegate::pypi::formats
