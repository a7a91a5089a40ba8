#include "gate/names/suspect.h"

#include "core/text.h"

namespace tidegate {

Suspect::Suspect(Ecosystem its_ecosystem, std::string_view name)
    : ecosystem(its_ecosystem),
      size(name.size()),
      skeleton(SkeletonOf(name)),
      words(Words(name, kNameSeparators)) {
  if (name.starts_with('@') && Contains(name, "/")) scope = SkeletonOf(Cut(name, "/").first);
}

std::string_view WithoutFinalNumber(std::string_view skeleton) {
  return skeleton.substr(0, skeleton.find_last_not_of("0123456789") + 1);
}

}  // namespace tidegate
