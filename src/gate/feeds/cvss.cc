// CVSS is owned by FIRST.Org, Inc. and used by permission: https://www.first.org/cvss/v4.0/
//
// Version 4.0 has no formula. It sorts vectors into classes, its MacroVectors, and gives the score
// of the most severe vector in each. Any other scores less, by the mean of how far it has come
// toward the next lower class in each group of metrics. A base score assumes the worst of threat
// and environment, so only part of the standard's table is needed.

#include "gate/feeds/cvss.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <map>

#include "core/text.h"

namespace tidegate {
namespace {

using CvssMetrics = std::map<std::string_view, std::string_view>;

/// The standard's scores in tenths. A row for each EQ1 and EQ2; in it, a pair for each joint class
/// of EQ3 and EQ6, which are 00, 01, 10, 11 and 21; in a pair, EQ4 of 1 and of 2. EQ5 is 0.
constexpr std::array<std::array<int, 10>, 6> kMacroVectorScores = {{
    {100, 93, 96, 90, 93, 88, 92, 80, 79, 69},
    {95, 92, 91, 81, 92, 84, 82, 70, 71, 63},
    {94, 87, 89, 75, 86, 72, 76, 57, 65, 53},
    {90, 77, 77, 66, 74, 61, 59, 52, 58, 23},
    {86, 70, 74, 54, 72, 53, 57, 36, 47, 24},
    {73, 54, 55, 43, 61, 46, 51, 18, 24, 10},
}};

/// Where a vector lies in one group of metrics.
struct Placement {
  std::size_t level = 0;
  /// How far below the most severe vector of that class, as a share of the class's depth.
  double share = 0;
};

/// A rank is how many steps a metric is from its most severe value.
Placement PlaceAccess(int vector, int privileges, int interaction) {
  constexpr int kPhysical = 3;
  const int steps = vector + privileges + interaction;
  if (steps == 0) return {};
  if (vector != kPhysical && std::min({vector, privileges, interaction}) == 0)
    return {1, (steps - 1) / 4.0};
  return {2, (steps - 3) / 5.0};
}

Placement PlaceImpact(int confidentiality, int integrity, int availability) {
  const int steps = confidentiality + integrity + availability;
  if (confidentiality + integrity == 0) return {0, steps / 7.0};
  if (std::min({confidentiality, integrity, availability}) == 0) return {2, (steps - 1) / 8.0};
  return {4, (steps - 3) / 10.0};
}

Placement PlaceSubsequentImpact(int confidentiality, int integrity, int availability) {
  const int steps = confidentiality + integrity + availability;
  if (std::min({confidentiality, integrity, availability}) == 0) return {0, steps / 5.0};
  return {1, (steps - 3) / 4.0};
}

int Interpolate(Placement eq1, Placement eq2, Placement eq3, Placement eq4) {
  const std::size_t row = (2 * eq1.level) + eq2.level;
  const std::size_t column = (2 * eq3.level) + eq4.level;
  const std::array<int, 10>& scores = kMacroVectorScores[row];
  const int highest = scores[column];
  double drop = 0;
  // The threat group always has a lower class, and a base vector is at the top of its own.
  int groups = 1;
  const auto toward = [&](int lower, const Placement& placement) {
    drop += (highest - lower) * placement.share;
    ++groups;
  };
  if (eq1.level < 2) toward(kMacroVectorScores[row + 2][column], eq1);
  if (eq2.level < 1) toward(kMacroVectorScores[row + 1][column], eq2);
  if (eq3.level == 0) toward(std::max(scores[column + 2], scores[column + 4]), eq3);
  if (eq3.level == 2) toward(scores[column + 2], eq3);
  if (eq4.level < 1) toward(scores[column + 1], eq4);
  // A half rounds up, even where the sum fell just short of it.
  return static_cast<int>(std::lround(highest - (drop / groups) + 1e-5));
}

/// The base score, CVSS-B, in tenths. Nothing if a base metric is missing or has no such value.
std::optional<int> Cvss4ScoreInTenths(const CvssMetrics& metrics) {
  bool is_valid = true;
  const auto rank = [&](std::string_view name, std::string_view letters) {
    const auto metric = metrics.find(name);
    const bool is_letter = metric != metrics.end() && metric->second.size() == 1;
    const std::size_t position = is_letter ? letters.find(metric->second) : std::string_view::npos;
    is_valid = is_valid && position != std::string_view::npos;
    return is_valid ? static_cast<int>(position) : 0;
  };
  const Placement access = PlaceAccess(rank("AV", "NALP"), rank("PR", "NLH"), rank("UI", "NPA"));
  const int obstacles = rank("AC", "LH") + rank("AT", "NP");
  const std::array impacts = {rank("VC", "HLN"), rank("VI", "HLN"), rank("VA", "HLN"),
                              rank("SC", "HLN"), rank("SI", "HLN"), rank("SA", "HLN")};
  if (!is_valid) return std::nullopt;
  if (std::ranges::min(impacts) == 2) return 0;
  return Interpolate(access, obstacles == 0 ? Placement{} : Placement{1, (obstacles - 1) / 2.0},
                     PlaceImpact(impacts[0], impacts[1], impacts[2]),
                     PlaceSubsequentImpact(impacts[3], impacts[4], impacts[5]));
}

/// The weight that goes with the metric's letter. Not a number if it has none of `letters`.
double WeightOf(std::string_view value, std::string_view letters,
                std::initializer_list<double> weights) {
  const std::size_t position = value.size() == 1 ? letters.find(value) : std::string_view::npos;
  return position < weights.size() ? std::data(weights)[position] : std::nan("");
}

double ImpactOf(CvssMetrics& metrics, bool changes_scope) {
  double spared = 1;
  for (const std::string_view name : {"C", "I", "A"}) {
    spared *= 1 - WeightOf(metrics[name], "HLN", {0.56, 0.22, 0});
  }
  const double loss = 1 - spared;
  return changes_scope ? 7.52 * (loss - 0.029) - 3.25 * std::pow(loss - 0.02, 15) : 6.42 * loss;
}

double ExploitabilityOf(CvssMetrics& metrics, bool changes_scope) {
  return 8.22 * WeightOf(metrics["AV"], "NALP", {0.85, 0.62, 0.55, 0.2}) *
         WeightOf(metrics["AC"], "LH", {0.77, 0.44}) *
         WeightOf(metrics["PR"], "NLH",
                  {0.85, changes_scope ? 0.68 : 0.62, changes_scope ? 0.5 : 0.27}) *
         WeightOf(metrics["UI"], "NR", {0.85, 0.62});
}

}  // namespace

std::optional<int> CvssScoreInTenths(std::string_view vector) {
  CvssMetrics metrics;
  for (const std::string_view metric : Words(vector, "/")) metrics.insert(Cut(metric, ":"));
  if (metrics["CVSS"] == "4.0") return Cvss4ScoreInTenths(metrics);
  if (metrics["CVSS"] != "3.0" && metrics["CVSS"] != "3.1") return std::nullopt;
  const bool changes_scope = metrics["S"] == "C";
  const double impact = ImpactOf(metrics, changes_scope);
  const double sum = impact + ExploitabilityOf(metrics, changes_scope);
  if (std::isnan(sum) || (!changes_scope && metrics["S"] != "U")) return std::nullopt;
  if (impact <= 0) return 0;
  // Rounded up in integers, so that 4.000000001 does not become 4.1.
  const double score = std::min(changes_scope ? 1.08 * sum : sum, 10.0);
  return static_cast<int>((std::lround(score * 100'000) + 9'999) / 10'000);
}

Severity SeverityOfCvss(std::string_view vector) {
  const std::optional<int> tenths = CvssScoreInTenths(vector);
  if (!tenths) return Severity::kUnknown;
  if (*tenths >= 90) return Severity::kCritical;
  if (*tenths >= 70) return Severity::kHigh;
  return *tenths >= 40 ? Severity::kModerate : Severity::kLow;
}

}  // namespace tidegate
