#include "core/pypi/wheel_tags.h"

#include <algorithm>
#include <vector>

#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::pypi {
namespace {

/// 13 for "3.13.5".
int MinorOf(std::string_view version) {
  return static_cast<int>(ParseUnsigned(Cut(Cut(version, ".").second, ".").first).value_or(0));
}

/// Whether it is one or more tags with dots between them.
bool IsTagSet(std::string_view text) {
  return std::ranges::all_of(Split(text, "."), [](std::string_view tag) {
    return !tag.empty() && IsAlphanumericOr(tag, "_");
  });
}

/// Names and versions may both hold dashes, so only the known name tells where it ends.
std::string_view AfterName(const PackageId& package, std::string_view filename) {
  for (std::size_t dash = filename.find('-'); dash != std::string_view::npos;
       dash = filename.find('-', dash + 1)) {
    if (NormalizeName(filename.substr(0, dash)) == package.name()) {
      return filename.substr(dash + 1);
    }
  }
  return {};
}

}  // namespace

WheelTags::WheelTags(const Target& target) {
  const auto add = [](Places& places, std::string tag) {
    places.emplace(std::move(tag), places.size());
  };
  const int minor = MinorOf(target.python_version);
  add(native_, fmt::format("cp3{0}-cp3{0}", minor));
  add(native_, fmt::format("cp3{}-abi3", minor));
  add(native_, fmt::format("cp3{}-none", minor));
  for (int older = minor - 1; older >= 2; --older) add(native_, fmt::format("cp3{}-abi3", older));
  add(pure_, fmt::format("cp3{}-none", minor));
  for (Places* places : {&native_, &pure_}) {
    add(*places, fmt::format("py3{}-none", minor));
    add(*places, "py3-none");
    for (int older = minor - 1; older >= 0; --older) add(*places, fmt::format("py3{}-none", older));
  }

  add(platforms_, "linux_x86_64");
  if (target.libc == "musl") {
    // Every musl since 2020 is 1.2.
    for (const int musl : {2, 1, 0}) add(platforms_, fmt::format("musllinux_1_{}_x86_64", musl));
    return;
  }
  for (int glibc = MinorOf(target.glibc_version); glibc >= 5; --glibc) {
    add(platforms_, fmt::format("manylinux_2_{}_x86_64", glibc));
    if (glibc == 17) add(platforms_, "manylinux2014_x86_64");
    if (glibc == 12) add(platforms_, "manylinux2010_x86_64");
    if (glibc == 5) add(platforms_, "manylinux1_x86_64");
  }
}

std::strong_ordering WheelTags::Rank::operator<=>(const Rank& other) const {
  return tag != other.tag ? tag <=> other.tag : other.build <=> build;
}

std::optional<std::size_t> WheelTags::PlaceOf(std::string_view python_and_abi,
                                              std::string_view platform) const {
  if (platform == "any") {
    const auto pure = pure_.find(python_and_abi);
    if (pure == pure_.end()) return std::nullopt;
    return (native_.size() * platforms_.size()) + pure->second;
  }
  const auto native = native_.find(python_and_abi);
  const auto system = platforms_.find(platform);
  if (native == native_.end() || system == platforms_.end()) return std::nullopt;
  return (native->second * platforms_.size()) + system->second;
}

std::optional<WheelTags::Rank> WheelTags::RankOf(std::string_view filename) const {
  if (filename.size() > limits::kFileNameBytes || !filename.ends_with(".whl")) return std::nullopt;
  filename.remove_suffix(4);
  // name-version[-build]-python-abi-platform
  const std::vector<std::string_view> parts = Split(filename, "-");
  if (parts.size() != 5 && parts.size() != 6) return std::nullopt;
  const std::string pythons = ToLower(parts[parts.size() - 3]);
  const std::string abis = ToLower(parts[parts.size() - 2]);
  const std::string platforms = ToLower(parts.back());

  std::optional<std::size_t> best;
  for (const std::string_view python : Split(pythons, ".")) {
    for (const std::string_view abi : Split(abis, ".")) {
      const std::string pair = fmt::format("{}-{}", python, abi);
      if (!native_.contains(pair)) continue;
      for (const std::string_view platform : Split(platforms, ".")) {
        const std::optional<std::size_t> place = PlaceOf(pair, platform);
        if (place && (!best || *place < *best)) best = place;
      }
    }
  }
  if (!best || !IsTagSet(pythons) || !IsTagSet(abis) || !IsTagSet(platforms)) return std::nullopt;
  if (parts.size() == 5) return Rank{.tag = *best};

  const std::string_view digits = parts[2].substr(0, parts[2].find_first_not_of("0123456789"));
  const std::optional<std::uint64_t> number = ParseUnsigned(digits);
  if (!number) return std::nullopt;
  return Rank{*best, std::pair(*number, std::string(parts[2].substr(digits.size())))};
}

std::optional<Version> VersionInFilename(const PackageId& package, std::string_view filename) {
  if (filename.size() > limits::kFileNameBytes || Contains(filename, "/")) return std::nullopt;
  const std::string_view rest = AfterName(package, filename);
  if (rest.ends_with(".whl")) {
    // Older tools wrote the dash of "1.0-1" as an underscore.
    return Version::Parse(ReplaceAll(Cut(rest, "-").first, "_", "-"));
  }
  for (const std::string_view suffix :
       {".tar.gz", ".zip", ".tar.bz2", ".tar.xz", ".tgz", ".tbz", ".txz", ".tar"}) {
    if (rest.ends_with(suffix)) return Version::Parse(rest.substr(0, rest.size() - suffix.size()));
  }
  return std::nullopt;
}

}  // namespace tidegate::pypi
