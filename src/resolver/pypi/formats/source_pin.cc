#include "resolver/pypi/formats/source_pin.h"

#include <set>

#include "core/text.h"

namespace tidegate::pypi::formats {
namespace {

void AddStrongHash(std::string_view name, std::string_view hex, std::vector<Hash>& hashes) {
  const std::optional<HashAlgorithm> algorithm = HashAlgorithmNamed(ToLower(name));
  if (!algorithm || *algorithm == HashAlgorithm::kSha1) return;
  if (const std::optional<Hash> hash = Hash::FromHex(*algorithm, ToLower(hex)))
    hashes.push_back(*hash);
}

}  // namespace

SourcePin SourcePin::Of(std::string_view place, bool is_git) {
  SourcePin pin{.is_git = is_git};
  std::string_view address = TakeUntil(place, is_git ? "?#" : "#");
  // An "@" before the path ends a login.
  const std::size_t at = address.rfind('@');
  if (is_git && at != std::string_view::npos &&
      Contains(Cut(address.substr(0, at), "://").second, "/")) {
    pin.revision = address.substr(at + 1);
    address = address.substr(0, at);
  }
  pin.address = address;
  for (const std::string_view parameter : Words(place, "?#&")) {
    const auto [key, value] = Cut(parameter, "=");
    if (key == "subdirectory") pin.folder = PercentDecoded(value);
    if (key == parameter) pin.revision = key;
    AddStrongHash(key, value, pin.hashes);
  }
  return pin;
}

void SourcePin::Read(JsonView table) {
  for (const char* key : {"rev", "ref", "resolved_reference", "commit-id", "revision"}) {
    if (table[key].String()) revision = table[key].Text();
  }
  if (table["subdirectory"].String()) folder = table["subdirectory"].Text();
  for (const auto& [name, hex] : table["hashes"].Members()) AddStrongHash(name, hex.Text(), hashes);
  std::vector<std::string> texts = table["hashes"].Strings();
  texts.push_back(table["sdist"]["hash"].Text());
  for (const char* key : {"files", "wheels"}) {
    for (const JsonView file : table[key].Items()) texts.push_back(file["hash"].Text());
  }
  for (const std::string& text : texts)
    AddStrongHash(Cut(text, ":").first, Cut(text, ":").second, hashes);
}

std::optional<PinnedSource> SourcePin::Source() const {
  if (is_git) return PinnedSource::OfRepository(address, revision, folder);
  std::string list;
  for (const Hash& hash : std::set<Hash>(hashes.begin(), hashes.end()))
    list += Integrity(hash).ToString() + " ";
  const std::optional<Integrity> integrity = Integrity::Parse(list);
  return integrity ? PinnedSource::OfArchive(address, *integrity, folder) : std::nullopt;
}

}  // namespace tidegate::pypi::formats
