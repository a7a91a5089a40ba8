#pragma once

#include "workflow/context.h"
#include "workflow/mirror/traffic.h"

namespace tidegate::mirror {

/// A release that a listing leaves out.
struct Withheld {
  std::string version;
  /// Its gravest finding.
  Finding finding;
};

/// Puts one request's questions to the gate. Whenever an answer is no, the report says why.
class Inquiry {
 public:
  Inquiry(Context& its_context, Traffic& traffic)
      : context(its_context), traffic_(traffic), working_(traffic) {}

  /// Whether its registry may be asked about it. The version is empty for a listing.
  bool MayLookUp(const Release& release);
  /// Applies every rule. A name that lacks only a voucher waits briefly for one, since an install
  /// from a lockfile asks for a package and its dependant in any order.
  bool Admits(const Candidate& candidate);
  /// Reports findings, and returns whether nothing in the report blocks.
  bool Add(const Subject& subject, const std::vector<Finding>& findings);
  /// Reports a failure to look up or verify.
  std::nullopt_t Fail(const Subject& subject, const Error& error);
  /// Has an admitted release vouch for these, unless a reviewer would have had to see it.
  bool Vouch(const Release& release, const std::vector<PackageId>& dependencies);

  Context& context;
  Report report;
  /// Whether the registry said that there is no such thing.
  bool is_absent = false;

 private:
  Traffic& traffic_;
  Traffic::Working working_;
};

/// The first of the gravest. `findings` may not be empty.
const Finding& GravestOf(const std::vector<Finding>& findings);
/// What a release amounts to if its registry gives no hash to verify it by.
Error Unverifiable();

}  // namespace tidegate::mirror
