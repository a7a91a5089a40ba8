#include "verifier/code/deed_log.h"

#include <algorithm>

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::code {
namespace {

constexpr int kMostSubjects = 24;
constexpr std::size_t kWidestQuote = 160;

/// The line, or for a long one a window around the byte.
std::string QuoteAround(std::string_view text, std::size_t at) {
  const std::size_t earliest = at - std::min(at, kWidestQuote / 2);
  std::string_view quote = text.substr(earliest, kWidestQuote / 2 + kWidestQuote);
  const std::size_t newline = quote.substr(0, at - earliest).rfind('\n');
  const bool is_cut = newline == std::string_view::npos && earliest > 0;
  if (newline != std::string_view::npos) quote.remove_prefix(newline + 1);
  quote = Trim(quote.substr(0, quote.find('\n')));
  return WithValidUtf8((is_cut ? "..." : "") + Abridged(quote, kWidestQuote));
}

Spot InRealFile(const SourceFiles& files, Spot spot) {
  spot = files[spot.file].origin.value_or(spot);
  spot.at = std::min(spot.at, static_cast<std::uint32_t>(files[spot.file].text.size()));
  return spot;
}

/// Fills in the places, in one pass over each file.
void Locate(const SourceFiles& files, std::map<Spot, CodePlace>& places) {
  Spot counted;
  std::uint32_t line = 1;
  for (auto& [spot, place] : places) {
    if (spot.file != counted.file) {
      counted = {spot.file, 0};
      line = 1;
    }
    const SourceFile& file = files[spot.file];
    const std::string_view before = std::string_view(file.text).substr(0, spot.at);
    for (std::size_t at = counted.at; (at = before.find('\n', at)) != std::string_view::npos;
         ++at) {
      ++line;
    }
    counted = spot;
    place = {WithValidUtf8(Abridged(file.path, 200)), line, QuoteAround(file.text, spot.at)};
  }
}

}  // namespace

DeedLog::Entry& DeedLog::EntryFor(CodeDeed::Kind kind, std::string_view subject) {
  std::pair key(kind, WithValidUtf8(std::string(subject)));
  if (!entries_.contains(key) && ++subject_counts_[static_cast<int>(kind)] > kMostSubjects) {
    key.second = kOtherSubjects;
  }
  Entry& entry = entries_[key];
  entry.deed.kind = kind;
  entry.deed.subject = key.second;
  return entry;
}

void DeedLog::Add(CodeDeed::Kind kind, std::string_view subject, std::uint8_t marks,
                  std::initializer_list<Spot> spots) {
  Entry& entry = EntryFor(kind, subject);
  if (entry.sites.size() < 10'000) entry.sites.insert(*spots.begin());
  // The place with the most against it is the one to quote.
  if (entry.deed.count + entry.quoted.size() == 0 || (marks & ~entry.deed.marks) != 0) {
    entry.quoted = spots;
  }
  entry.deed.marks |= marks;
}

void DeedLog::AddUnread(std::string_view why, const std::string& path) {
  CodeDeed& deed = EntryFor(CodeDeed::Kind::kUnread, why).deed;
  if (deed.count++ == 0) deed.places = {{WithValidUtf8(Abridged(path, 200)), 1, ""}};
}

void DeedLog::Quote(const SourceFiles& files) {
  std::vector<std::uint64_t> kinds_by_file(files.size());
  std::map<Spot, CodePlace> places;
  for (const auto& [key, entry] : entries_) {
    for (const Spot site : entry.sites) {
      kinds_by_file[InRealFile(files, site).file] |= CodeDeed::Bit(key.first);
    }
    for (const Spot spot : entry.quoted) places[InRealFile(files, spot)];
  }
  Locate(files, places);
  for (auto& [key, entry] : entries_) {
    CodeDeed& deed = entry.deed;
    for (const Spot site : std::exchange(entry.sites, {})) {
      ++deed.count;
      deed.beside |= kinds_by_file[InRealFile(files, site).file];
    }
    if (!entry.quoted.empty()) deed.places.clear();
    for (const Spot spot : std::exchange(entry.quoted, {})) {
      const CodePlace& place = places[InRealFile(files, spot)];
      if (std::ranges::find(deed.places, place) == deed.places.end()) deed.places.push_back(place);
    }
  }
}

std::vector<CodeDeed> DeedLog::Finish() && {
  std::vector<CodeDeed> deeds;
  deeds.reserve(entries_.size());
  for (auto& [key, entry] : entries_) deeds.push_back(std::move(entry.deed));
  return deeds;
}

}  // namespace tidegate::code
