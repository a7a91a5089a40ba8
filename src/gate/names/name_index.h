#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gate/names/ranked_names.h"

namespace tidegate {

/// The words and the runs of three letters that familiar names are made of. A slip in typing
/// mostly leaves gibberish, whereas an honest name that happens to lie near another reads well.
class Vocabulary {
 public:
  explicit Vocabulary(std::span<const RankedName> names);

  /// How often familiar names have this word, up to 255. Now and then too high, as words that share
  /// a hash are counted together.
  int UsesOf(std::string_view word) const;
  /// Whether `word` has three letters in a row that next to no familiar name has.
  bool IsGibberish(std::string_view word) const;

 private:
  std::vector<std::uint8_t> word_counts_;
  std::vector<std::uint8_t> trigram_counts_;
};

/// What stands between the words of a name, or of something typed for one.
constexpr std::string_view kNameSeparators = "-_.@/ ";

/// A name in lower case without separators: "babelcore" for "@babel/core" and "Babel_Core".
std::string SkeletonOf(std::string_view name);

/// A familiar name that another might imitate.
struct NameTarget {
  const RankedName* ranked;
  std::string_view skeleton;
  /// How much of the skeleton is the scope.
  std::size_t scope_size;

  std::string_view scope() const { return skeleton.substr(0, scope_size); }
  std::string_view unscoped() const { return skeleton.substr(scope_size); }
};

/// Finds familiar names by their skeletons. It is made in one pass and a counting sort: the usual
/// indexes for edit distance (deletion tables, BK-trees) take far longer to make than one run of
/// the program may.
class NameIndex {
 public:
  /// `names` must outlive the index.
  explicit NameIndex(std::span<const RankedName> names);

  std::vector<NameTarget> WithSkeleton(std::string_view skeleton) const;
  /// The scoped names whose part after the scope has this skeleton.
  std::vector<NameTarget> WithUnscopedPart(std::string_view skeleton) const;
  /// Candidates for being within `edits` (1 or 2) of `skeleton`. Leaves out those that differ in
  /// both the first and the last character.
  std::vector<NameTarget> Near(std::string_view skeleton, int edits) const;
  /// Whether a familiar name lies under exactly this scope, given as "@babel/".
  bool HasScope(std::string_view scope) const;
  /// Made on first use: most names come close to nothing.
  const Vocabulary& vocabulary() const;

 private:
  struct Entry {
    std::uint32_t offset;
    std::uint16_t size;
    std::uint16_t scope_size;
  };
  struct Filed {
    /// One bit for each letter that occurs, so that most names are ruled out unread.
    std::uint32_t letters;
    std::uint32_t number;
  };

  NameTarget At(std::uint32_t number) const;
  void FileByEnds(std::span<const std::uint32_t> letters);

  std::span<const RankedName> names_;
  std::string skeletons_;
  std::vector<Entry> entries_;
  KeyTable by_skeleton_;
  KeyTable by_unscoped_part_;
  KeyTable by_scope_;
  /// Each name twice: in the drawer for its size and first character, and for its size and last.
  std::vector<Filed> filed_;
  std::vector<std::uint32_t> drawer_starts_;
  mutable std::once_flag vocabulary_made_;
  mutable std::optional<Vocabulary> vocabulary_;
};

}  // namespace tidegate
