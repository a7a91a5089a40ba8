#include <cstdint>

#include "core/process.h"
#include "fuzz/targets.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chose the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const tidegate::test::FuzzTarget kTarget =
      tidegate::test::FuzzTargets().at(tidegate::GetEnv("FUZZ_TARGET").value_or(""));
  kTarget({reinterpret_cast<const char*>(data), size});
  return 0;
}
