#include <cstdint>

#include "core/process.h"
#include "fuzz/targets.h"
#include "support/ecosystems.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  tidegate::RegisterEcosystems();
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const tidegate::test::FuzzTarget target =
      tidegate::test::FuzzTargets().at(tidegate::GetEnv("FUZZ_TARGET").value_or(""));
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
