#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace tidegate::pypi::resolving {

/// Which package is decided next. Where two packages cannot both be at their newest, the earlier
/// one wins, so this is uv's order: pinned packages, those that keep conflicting, then the rest,
/// each as first seen. Packages are numbered as they are added.
class DecisionOrder {
 public:
  void AddPackage();
  void NotePin(std::size_t package);
  /// A version of `affected` was given up because of `culprits`. When that keeps happening, they
  /// trade places, lest `affected` be walked back to an ancient release. Gives the culprits that
  /// were just moved, whose decisions must be taken back.
  std::vector<std::size_t> NoteConflict(std::size_t affected,
                                        const std::set<std::size_t>& culprits);

  template <typename Predicate>
  std::optional<std::size_t> FirstThat(const Predicate& is_open) const {
    for (const auto& [urgency, package] : order_) {
      if (is_open(package)) return package;
    }
    return std::nullopt;
  }

 private:
  enum class Urgency : std::uint8_t { kPinned, kOftenAffected, kOftenCulprit, kOrdinary };
  struct Standing {
    Urgency urgency = Urgency::kOrdinary;
    int times_affected = 0;
    int times_culprit = 0;
  };

  void Move(std::size_t package, Urgency urgency);

  std::vector<Standing> standings_;
  std::set<std::pair<Urgency, std::size_t>> order_;
};

}  // namespace tidegate::pypi::resolving
