#include "api/model/text.h"

#include "core/text.h"
#include "core/unicode.h"

namespace tidegate::model {
namespace {

constexpr std::string_view kInvalidName = "(invalid name)";

}  // namespace

std::string Bounded(std::string_view text, std::size_t most) {
  const std::u32string all = DecodeUtf8(Printable(text.substr(0, 4 * most + 1)));
  return EncodeUtf8(all.substr(0, most)) + (all.size() > most ? "..." : "");
}

std::string SpecOf(const Subject& subject) {
  Subject shown = subject;
  if (!PackageId::Parse(subject.ecosystem, subject.name)) shown.name = kInvalidName;
  if (!IsAlphanumericOr(subject.version, ".+-_!~:")) shown.version = "(invalid version)";
  return Bounded(shown.ToString(), kMostNameCharacters);
}

std::string ChainOf(std::vector<std::string> via) {
  for (std::string& step : via) {
    std::string_view release = step;
    Consume(release, "the build of ");
    if (!IsAlphanumericOr(release, "@/.+-_!~*'():")) step = kInvalidName;
  }
  return Bounded(Join(via, " > "));
}

std::string EcosystemTitles() {
  std::vector<std::string> titles;
  for (const Ecosystem ecosystem : SpecEcosystems()) titles.emplace_back(ecosystem.traits().title);
  return JoinWithOr(titles);
}

}  // namespace tidegate::model
