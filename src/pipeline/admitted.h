#pragma once

// What each stage of the pipeline hands to the next. Only Admission can make these, and whatever
// asks a registry, opens an archive, runs code or writes a layer takes one, so a skipped check does
// not compile.

#include <optional>
#include <utility>
#include <vector>

#include "gate/candidate.h"
#include "gate/finding.h"

namespace tidegate {

class Admission;

/// What the gate found, and a T if the package may go on to the next stage.
template <typename T>
struct Judged {
  explicit operator bool() const { return value.has_value(); }
  const T& operator*() const { return value.value(); }
  const T* operator->() const { return &value.value(); }

  std::vector<Finding> findings;
  std::optional<T> value;
};

/// A name that nothing denies, so its registry may be asked about it. It may still wait for review.
class ClearedName {
 public:
  const PackageId& package() const { return release().package; }
  /// The version is empty if only the name was judged.
  const Release& release() const { return candidate_.release; }

 private:
  friend Admission;
  friend class ReadableRelease;
  explicit ClearedName(Candidate candidate) : candidate_(std::move(candidate)) {}

  Candidate candidate_;
};

/// A release whose archive may be fetched and read, as by a reviewer, but not run or installed.
class ReadableRelease : public ClearedName {
 public:
  const Candidate& candidate() const { return candidate_; }

 private:
  friend Admission;
  friend class AdmittedRelease;
  explicit ReadableRelease(Candidate candidate) : ClearedName(std::move(candidate)) {}
};

/// A release that the lists and its registry's metadata allow.
class AdmittedRelease : public ReadableRelease {
 private:
  friend Admission;
  explicit AdmittedRelease(Candidate candidate) : ReadableRelease(std::move(candidate)) {}
};

/// What a sandbox asks for before it runs a package's code. Each of the types below is one.
class MayRun {
 private:
  friend class AdmittedArchive;
  friend class AdmittedSet;
  friend class AdmittedImage;
  explicit MayRun() = default;
};

/// A release whose archive's content is allowed too.
class AdmittedArchive : public MayRun {
 public:
  const Candidate& candidate() const { return release_.candidate(); }
  const Release& release() const { return release_.release(); }

 private:
  friend Admission;
  explicit AdmittedArchive(AdmittedRelease release) : release_(std::move(release)) {}

  AdmittedRelease release_;
};

/// Archives against which, and against whose command, nothing stands. Only they make a layer.
class AdmittedSet : public MayRun {
 public:
  const std::vector<AdmittedArchive>& archives() const { return archives_; }

 private:
  friend Admission;
  explicit AdmittedSet(std::vector<AdmittedArchive> archives) : archives_(std::move(archives)) {}

  std::vector<AdmittedArchive> archives_;
};

/// A stored image that today's policy allows.
class AdmittedImage : public MayRun {
 private:
  friend Admission;
  explicit AdmittedImage() = default;
};

}  // namespace tidegate
