#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"

namespace tidegate {

/// A hash table from text to small numbers, several for one key. It stores no keys and allocates
/// thrice in all, so it is made many times faster than a std::unordered_multimap, which matters
/// to a process that judges one name and exits.
class KeyTable {
 public:
  /// Holds numbers below `limit`, each at most once.
  explicit KeyTable(std::size_t limit = 0)
      : first_(std::bit_ceil(limit), kNone), marks_(first_.size()), links_(limit) {}

  static std::uint32_t Hash(std::string_view key) {
    return static_cast<std::uint32_t>(std::hash<std::string_view>()(key));
  }

  void Add(std::uint32_t hash, std::uint32_t number) {
    marks_[BucketOf(hash)] |= MarkOf(hash);
    std::uint32_t& first = first_[BucketOf(hash)];
    links_[number] = {hash, first};
    first = number;
  }

  /// Visits the numbers that were added with `hash`. The caller compares the keys.
  template <typename Visit>
  void ForEach(std::uint32_t hash, Visit visit) const {
    if ((marks_[BucketOf(hash)] & MarkOf(hash)) == 0) return;
    for (auto at = first_[BucketOf(hash)]; at != kNone; at = links_[at].next) {
      if (links_[at].hash == hash) visit(at);
    }
  }

 private:
  static constexpr std::uint32_t kNone = UINT32_MAX;

  struct Link {
    std::uint32_t hash;
    std::uint32_t next;
  };

  std::size_t BucketOf(std::uint32_t hash) const { return hash & (first_.size() - 1); }
  static std::uint16_t MarkOf(std::uint32_t hash) {
    return static_cast<std::uint16_t>(1U << (hash >> 28));
  }

  std::vector<std::uint32_t> first_;
  /// For each bucket, the marks of its hashes. Nearly all keys that are asked for are absent, and
  /// these tell so without following a link.
  std::vector<std::uint16_t> marks_;
  std::vector<Link> links_;
};

/// One of the lists of a NameLore; empty if the ecosystem has none.
inline std::string_view TextOf(std::string_view (*list)()) {
  return list != nullptr ? list() : std::string_view();
}

/// Calls `visit` with each trimmed line of a built-in list that is neither blank nor a comment.
template <typename Visit>
void ForEachRow(std::string_view list, Visit visit) {
  for (list = WithoutBom(list); !list.empty();) {
    const std::size_t end = list.find('\n');
    std::string_view row = list.substr(0, end);
    list.remove_prefix(end == std::string_view::npos ? list.size() : end + 1);
    // Trim() would be most of the time that it takes to read a long, clean list.
    if (!row.empty() && (row.front() <= ' ' || row.back() <= ' ')) row = Trim(row);
    if (!row.empty() && !row.starts_with('#')) visit(row);
  }
}

struct RankedName {
  std::string_view name;
  /// 0 for the most downloaded name.
  std::uint32_t rank;
};

/// The familiar names of one ecosystem, each once, with the best rank that any list gives it.
class RankedNames {
 public:
  /// `built_in` has a name a line. It and `feed` are in order of downloads; `allowlisted` names
  /// rank with the very popular. All are in their normal spelling, and must outlive this object.
  RankedNames(std::string_view built_in, std::span<const std::string> feed,
              std::span<const std::string> allowlisted);

  /// Null if `name` is not there in exactly this spelling.
  const RankedName* Find(std::string_view name) const;
  std::span<const RankedName> all() const { return names_; }

 private:
  void Add(std::string_view name, std::uint32_t rank);

  std::vector<RankedName> names_;
  KeyTable by_name_;
};

}  // namespace tidegate
