#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/pypi/version.h"

namespace tidegate::pypi {

/// PEP 440's comma-separated clauses, such as ">=2,!=2.1.*", all of which must hold.
class SpecifierSet {
 public:
  /// No clauses, as in "", include everything. A stray comma is ignored, as pip ignores it.
  static std::optional<SpecifierSet> Parse(std::string_view text);

  /// For a package's metadata. Repairs what old tools let through: ">=1.19.*", ">=2.7 !=3.0*",
  /// ">='3.6'", "!=~5.0", ">dev" and ">=9.0.0a1.0".
  static std::optional<SpecifierSet> ParsePublished(std::string_view text);

  /// The clauses in normal form and in their order, such as ">=2,!=2.1.*".
  std::string ToString() const;
  /// Prereleases count. Whether to pick one is the caller's choice.
  bool Includes(const Version& version) const;
  /// The operand of a lone "===", or in normal form that of a lone "==" with no wildcard.
  std::optional<std::string> ExactVersion() const;

 private:
  friend bool AdmitsPython(const SpecifierSet& requires_python, const Version& python);

  enum class Operator : std::uint8_t {
    kIdentical,
    kEqual,
    kNotEqual,
    kCompatible,
    kAtMost,
    kAtLeast,
    kBelow,
    kAbove,
  };

  struct Clause {
    static std::optional<Clause> Parse(std::string_view text);
    bool Includes(const Version& candidate) const;
    bool Equals(const Version& candidate) const;

    Operator op;
    std::string operand;
    /// Only "===" may lack it.
    std::optional<Version> version;
    bool has_wildcard = false;
  };

  std::vector<Clause> clauses_;
};

/// Whether a dependency's requires-python lets `python` in. Only lower bounds count, as in uv: an
/// upper bound is a guess about the future, and obeying it picks an older release that made none.
bool AdmitsPython(const SpecifierSet& requires_python, const Version& python);

}  // namespace tidegate::pypi
