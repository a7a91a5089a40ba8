#include "registry-mirror/npm/publishing.h"

#include <array>

#include "core/text.h"
#include "registry-mirror/fields.h"

namespace tidegate::npm {
namespace {

constexpr std::array kPublishingTexts = {&Publishing::publisher, &Publishing::signatures,
                                         &Publishing::repository, &Publishing::commit};

/// One letter for each trait that it has, and an "s" for each script.
void AppendEarlier(const EarlierRelease& release, bool is_before_publisher, std::string& fields) {
  std::string traits(release.script_count, 's');
  if (release.is_compatible) traits += 'c';
  if (release.has_provenance) traits += 'p';
  if (release.is_for_platform) traits += 'n';
  if (is_before_publisher) traits += 'b';
  AppendField(fields, release.version);
  AppendField(fields, traits);
}

}  // namespace

void Publishing::AppendTo(std::string& fields) const {
  for (const auto member : kPublishingTexts) AppendField(fields, this->*member);
  AppendField(fields, std::string(is_trusted_publishing ? "t" : "") + (has_provenance ? "p" : ""));
  AppendField(fields, Join(maintainers, "\n"));
  for (const EarlierRelease& release : earlier) AppendEarlier(release, false, fields);
  if (before_publisher) AppendEarlier(*before_publisher, true, fields);
}

Publishing Publishing::Read(std::string_view fields) {
  const auto take = [&] { return TakeField(fields).value_or(""); };
  Publishing publishing;
  for (const auto member : kPublishingTexts) publishing.*member = take();
  const std::string_view flags = take();
  publishing.is_trusted_publishing = Contains(flags, "t");
  publishing.has_provenance = Contains(flags, "p");
  for (const std::string_view name : Words(take(), "\n")) publishing.maintainers.emplace_back(name);
  while (const std::optional<std::string_view> version = TakeField(fields)) {
    const std::string_view traits = take();
    EarlierRelease release{.version = std::string(*version),
                           .is_compatible = Contains(traits, "c"),
                           .script_count = traits.rfind('s') + 1,
                           .has_provenance = Contains(traits, "p"),
                           .is_for_platform = Contains(traits, "n")};
    if (Contains(traits, "b")) {
      publishing.before_publisher = std::move(release);
    } else {
      publishing.earlier.push_back(std::move(release));
    }
  }
  return publishing;
}

}  // namespace tidegate::npm
