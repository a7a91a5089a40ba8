#include "sandbox/tsc.h"

#include <chrono>
#include <limits>
#include <thread>

namespace tidegate {
namespace {

struct Reading {
  std::uint64_t ticks = 0;
  std::chrono::steady_clock::time_point time;
};

/// Keeps the quickest of several tries, since an interruption would set the two clocks apart.
Reading ReadBothClocks() {
  Reading best;
  std::uint64_t best_span = std::numeric_limits<std::uint64_t>::max();
  for (int attempt = 0; attempt < 16; ++attempt) {
    const std::uint64_t before = __builtin_ia32_rdtsc();
    const auto time = std::chrono::steady_clock::now();
    const std::uint64_t span = __builtin_ia32_rdtsc() - before;
    if (span < best_span) {
      best_span = span;
      best = {before + span / 2, time};
    }
  }
  return best;
}

std::uint64_t MeasureKhz() {
  const Reading start = ReadBothClocks();
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const Reading end = ReadBothClocks();
  const std::chrono::duration<double, std::milli> elapsed = end.time - start.time;
  return static_cast<std::uint64_t>(static_cast<double>(end.ticks - start.ticks) / elapsed.count());
}

}  // namespace

std::uint64_t HostTscKhz() {
  static const std::uint64_t khz = MeasureKhz();
  return khz;
}

}  // namespace tidegate
