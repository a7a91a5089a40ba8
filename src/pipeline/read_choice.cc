// Which releases are read by the commands that need no archive.

#include <algorithm>

#include "pipeline/admission.h"
#include "verifier/code/code_facts.h"

namespace tidegate {
namespace {

std::string ReadMark(std::int64_t reader_version) {
  return fmt::format("read-{}", reader_version);
}

}  // namespace

bool Admission::IsWorthReading(const Candidate& candidate) const {
  if (!candidate.registry || policy_.first_party.Covers(candidate.release)) return false;
  const std::int64_t age_seconds = gate_.now() - candidate.registry->published;
  // To a new home, all that an index without dates holds would look young.
  const bool is_young =
      age_seconds < policy_.code.young_days * kSecondsPerDay && !candidate.registry->undated_index;
  return is_young || policy_.code.load == CodePolicy::Load::kAll || !gate_.IsEstablished(candidate);
}

bool Admission::HasRead(const Candidate& candidate) const {
  return facts_.IsMarked(candidate, ReadMark(CodeFacts::kReaderVersion));
}

void Admission::NoteRead(const Candidate& candidate, const ContentFacts& facts) const {
  const bool is_whole =
      facts.how == "open" && facts.comparison_problem.empty() &&
      std::ranges::all_of(facts.earlier, [](auto& each) { return each.problem.empty(); });
  // Without the mark it is only read again.
  if (is_whole) std::ignore = facts_.Mark(candidate, ReadMark(facts.holds.code_version));
}

}  // namespace tidegate
