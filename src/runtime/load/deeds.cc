#include "runtime/load/deeds.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "core/text.h"
#include "gate/known_paths.h"

namespace tidegate {
namespace {

constexpr std::array kJudgedDeeds = {
    &Behaviour::connections,       &Behaviour::names,       &Behaviour::refused_requests,
    &Behaviour::keys_read,         &Behaviour::leaks,       &Behaviour::writes_tried,
    &Behaviour::changed_elsewhere, &Behaviour::left_running};

}  // namespace

Deeds Deeds::Of(Behaviour all) {
  // A query often holds a time or a random number. It has been searched for secrets.
  for (const std::string& request : std::exchange(all.refused_requests, {}))
    all.refused_requests.emplace(Cut(request, "?").first);
  Deeds deeds{std::move(all)};
  deeds.DropWrites([](std::string_view path) { return !IsTamperingOnLoad(path); });
  return deeds;
}

bool Deeds::IsAny() const {
  return !hang.empty() || !seen.gap.empty() ||
         std::ranges::any_of(kJudgedDeeds, [&](auto kind) { return !(seen.*kind).empty(); });
}

bool Deeds::DropWrites(const std::function<bool(std::string_view path)>& is_dropped) {
  return std::erase_if(seen.writes_tried, is_dropped) +
             std::erase_if(seen.changed_elsewhere, is_dropped) >
         0;
}

void Deeds::Drop(const Deeds& other) {
  for (const auto kind : kJudgedDeeds) {
    for (const std::string& deed : other.seen.*kind) (seen.*kind).erase(deed);
  }
  if (!other.hang.empty()) hang.clear();
}

void Deeds::DropAsBefore(Deeds before, std::string_view its_version, std::string_view version) {
  for (const auto kind : kJudgedDeeds) {
    for (const std::string& deed : std::set(before.seen.*kind))
      (before.seen.*kind).insert(ReplaceAll(deed, its_version, version));
  }
  if (!seen.connections.empty() || !seen.names.empty() || !seen.refused_requests.empty()) {
    before.seen.keys_read.clear();
    before.seen.leaks.clear();
  }
  Drop(before);
}

}  // namespace tidegate
