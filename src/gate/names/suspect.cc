#include "gate/names/suspect.h"

#include "core/text.h"

namespace tidegate {

Suspect::Suspect(Ecosystem its_ecosystem, std::string_view name)
    : ecosystem(its_ecosystem), skeleton(SkeletonOf(name)), words(Words(name, kNameSeparators)) {
  if (name.starts_with('@') && Contains(name, "/")) scope = SkeletonOf(Cut(name, "/").first);
}

}  // namespace tidegate
