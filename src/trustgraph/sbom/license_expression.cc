#include "trustgraph/sbom/license_expression.h"

#include <map>
#include <vector>

#include "core/text.h"

namespace tidegate::trust {
namespace {

constexpr std::string_view kCommonLicenses =
    "0BSD AFL-2.1 AFL-3.0 AGPL-3.0 AGPL-3.0-only AGPL-3.0-or-later Apache-1.1 Apache-2.0 "
    "Artistic-1.0 Artistic-2.0 BlueOak-1.0.0 BSD-2-Clause BSD-3-Clause BSD-3-Clause-Clear "
    "BSD-4-Clause BSL-1.0 BUSL-1.1 CC-BY-3.0 CC-BY-4.0 CC-BY-SA-3.0 CC-BY-SA-4.0 CC0-1.0 CDDL-1.0 "
    "CNRI-Python Elastic-2.0 EPL-1.0 EPL-2.0 EUPL-1.2 GPL-2.0 GPL-2.0-only GPL-2.0-or-later "
    "GPL-3.0 GPL-3.0-only GPL-3.0-or-later HPND ISC LGPL-2.0-only LGPL-2.0-or-later LGPL-2.1 "
    "LGPL-2.1-only LGPL-2.1-or-later LGPL-3.0 LGPL-3.0-only LGPL-3.0-or-later MIT MIT-0 MIT-CMU "
    "MPL-1.1 MPL-2.0 MS-PL NCSA ODC-By-1.0 OFL-1.1 OpenSSL PostgreSQL PSF-2.0 Python-2.0 SSPL-1.0 "
    "Unicode-3.0 Unlicense UPL-1.0 W3C WTFPL X11 Zlib ZPL-2.1";
constexpr std::string_view kCommonExceptions =
    "Classpath-exception-2.0 GCC-exception-3.1 LLVM-exception";

/// By their lower case.
using Spellings = std::map<std::string, std::string_view>;

Spellings SpellingsOf(std::string_view words) {
  Spellings spellings;
  for (const std::string_view word : Words(words)) spellings.emplace(ToLower(word), word);
  return spellings;
}

}  // namespace

std::optional<std::string> KnownLicenseExpression(std::string_view text) {
  static const Spellings licenses = SpellingsOf(kCommonLicenses);
  static const Spellings exceptions = SpellingsOf(kCommonExceptions);
  const std::string spaced = ReplaceAll(ReplaceAll(ToLower(text), "(", " ( "), ")", " ) ");

  std::string expression;
  // The list that the next word must be on; null if an operator is due.
  const Spellings* due = &licenses;
  bool follows_license = false;
  std::size_t depth = 0;
  for (const std::string_view word : Words(spaced)) {
    const bool is_license = due == &licenses && word != "(";
    if (due == &licenses && word == "(") {
      ++depth;
      expression += word;
    } else if (due != nullptr) {
      const auto known = due->find(std::string(word));
      if (known == due->end()) return std::nullopt;
      expression += known->second;
      due = nullptr;
    } else if (word == ")" && depth > 0) {
      --depth;
      expression += word;
    } else if (word == "and" || word == "or") {
      expression += word == "and" ? " AND " : " OR ";
      due = &licenses;
    } else if (word == "with" && follows_license) {
      expression += " WITH ";
      due = &exceptions;
    } else {
      return std::nullopt;
    }
    follows_license = is_license;
  }
  if (due != nullptr || depth > 0) return std::nullopt;
  return expression;
}

}  // namespace tidegate::trust
