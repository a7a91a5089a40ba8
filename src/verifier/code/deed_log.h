#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "verifier/code/deed.h"
#include "verifier/code/source_file.h"

namespace tidegate::code {

inline constexpr std::string_view kTooDeep = "nested too deeply or too long";

/// Gathers a package's deeds, in bounded space.
class DeedLog {
 public:
  /// Stands for the subjects of a kind past the first few, which are then only counted.
  static constexpr std::string_view kOtherSubjects = "*";

  /// The first spot is where it is done, and the others are quoted too.
  void Add(CodeDeed::Kind kind, std::string_view subject, std::uint8_t marks,
           std::initializer_list<Spot> spots);
  void AddUnread(std::string_view why, const std::string& path);
  /// Turns the spots so far into places, after which `files` may go.
  void Quote(const SourceFiles& files);
  std::vector<CodeDeed> Finish() &&;

 private:
  struct Entry {
    CodeDeed deed;
    std::set<Spot> sites;
    std::vector<Spot> quoted;
  };

  Entry& EntryFor(CodeDeed::Kind kind, std::string_view subject);

  std::map<std::pair<CodeDeed::Kind, std::string>, Entry> entries_;
  std::array<int, CodeDeed::kKindCount> subject_counts_ = {};
};

}  // namespace tidegate::code
