#include "core/version.h"

namespace tidegate {

std::string_view ProductVersion() {
  return TIDEGATE_VERSION;
}

}  // namespace tidegate
