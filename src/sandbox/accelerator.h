#pragma once

#include <cstdint>
#include <string_view>

namespace tidegate {

/// How QEMU runs a guest: on the processor, or by emulating one.
enum class Accelerator : std::uint8_t { kKvm, kTcg };

constexpr std::string_view NameOf(Accelerator accelerator) {
  return accelerator == Accelerator::kKvm ? "kvm" : "tcg";
}

}  // namespace tidegate
