#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace tidegate {

/// A hash table from text to small numbers, several for one key. It stores no keys and allocates
/// twice in all, so it is made many times faster than a std::unordered_multimap, which matters
/// to a process that judges one name and exits.
class KeyTable {
 public:
  /// Holds numbers below `limit`, each at most once.
  explicit KeyTable(std::size_t limit = 0) : first_(std::bit_ceil(limit), kNone), links_(limit) {}

  static std::uint32_t Hash(std::string_view key) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(key));
  }

  void Add(std::uint32_t hash, std::uint32_t number) {
    std::uint32_t& first = first_[hash & (first_.size() - 1)];
    links_[number] = {hash, first};
    first = number;
  }

  /// Visits the numbers that were added with `hash`. The caller compares the keys.
  template <typename Visit>
  void ForEach(std::uint32_t hash, Visit visit) const {
    for (auto at = first_[hash & (first_.size() - 1)]; at != kNone; at = links_[at].next) {
      if (links_[at].hash == hash) visit(at);
    }
  }

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  struct Link {
    std::uint32_t hash;
    std::uint32_t next;
  };

  std::vector<std::uint32_t> first_;
  std::vector<Link> links_;
};

}  // namespace tidegate
