#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gate/names/key_table.h"

namespace tidegate {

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
