#include "ecosystems/npm/gated_source.h"

#include <algorithm>
#include <chrono>

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/npm/archive.h"
#include "ecosystems/npm/specs.h"
#include "ecosystems/plugin.h"
#include "verifier/npm/package_archive.h"

namespace tidegate::npm {
namespace {

constexpr std::chrono::milliseconds kLongWait(10);

Error Refused(const Request& request) {
  return {Code::kUnavailable, "the gate refuses {}", request.name};
}

Result<ArchiveContents> ReadContents(Context& context, const ArchiveToRead& wanted,
                                     const Package& package) {
  Spool spool(context.store.staging());
  OpenedPackage opened = TRY(OpenPackage(context, wanted.release, wanted.listed, {}, spool));
  // The check of the whole tree will report what comes of this.
  context.admission.Learn(wanted.release, DescribeContent(context, wanted.release, wanted.listed,
                                                          std::move(opened.holds)));
  const PackageArchive& archive = opened.archive;
  ArchiveContents contents;
  if (package.has_shrinkwrap) contents.shrinkwrap = TRY(ReadFileIn(archive, "npm-shrinkwrap.json"));
  for (const auto& [path, description] : archive.packages()) {
    if (path.empty() || package.manifest.bundled.empty()) continue;
    if (auto text = TRY(ReadFileIn(archive, JoinPath(path, "package.json"))))
      contents.bundled[path] = *text;
  }
  return contents;
}

void Merge(const Report& from, const std::vector<std::string>& via, Report& into) {
  for (const auto& [subject, row] : from.rows()) {
    const bool is_new = !into.rows().contains(subject);
    ReportRow& merged = into.Add(subject, row.findings);
    if (is_new || via.size() < merged.via.size()) merged.via = via;
  }
}

}  // namespace

PackagePtr GatedSource::Choose(const Request& request) {
  std::unique_lock lock(mutex_);
  Answers::value_type& slot = *answers_.try_emplace(request).first;
  lock.unlock();
  const Answer& answer = Settle(slot);
  const bool is_new = given_.emplace(answer.package.get(), &answer).second;
  if (is_new && answer.package->failure) failed_.push_back(&answer);
  return answer.package;
}

void GatedSource::Expect(const Request& request) {
  const std::scoped_lock lock(mutex_);
  if (answers_.size() > limits::kPackagesInTree) return;
  const auto [slot, is_new] = answers_.try_emplace(request);
  if (is_new) SettleSoon(*slot);
}

void GatedSource::SettleSoon(Answers::value_type& slot) {
  if (has_waited_) return fetchers_.Add([this, &slot] { Settle(slot); });
  readers_.Add([this, &slot] {
    if (has_waited_) return SettleSoon(slot);
    Settle(slot);
  });
}

const GatedSource::Answer& GatedSource::Settle(Answers::value_type& slot) {
  Answer& answer = slot.second;
  std::call_once(answer.made, [&] {
    Result<Package> package = Consult(slot.first, answer);
    answer.package = std::make_shared<Package>(
        package ? *std::move(package) : Package{.failure = std::move(package).error()});
    if (options_.looks_ahead) LookAhead(*answer.package);
  });
  return answer;
}

void GatedSource::LookAhead(const Package& package) {
  if (package.has_shrinkwrap) return;
  for (const auto& [name, dependency] : package.manifest.dependencies) {
    if (dependency.kind == Dependency::Kind::kOptionalPeer ||
        (dependency.IsPeer() && !options_.follows_peers) || options_.never_ahead.contains(name) ||
        std::ranges::count(package.manifest.bundled, name) > 0) {
      continue;
    }
    Expect({name, dependency.spec, true});
  }
}

Result<Package> GatedSource::Consult(const Request& request, Answer& answer) {
  const Admission& admission = context_.admission;
  const std::optional<PackageSpec> spec =
      PackageSpec::Read({request.name, request.spec}, admission, answer.findings);
  if (!spec) return Refused(request);
  const Judged<ClearedName> name = admission.Clear(spec->Pinned(), request.is_transitive);
  if (!name) {
    answer.findings.Add(spec->Pinned(), name.findings);
    return Refused(request);
  }
  Result<KnownRelease> known = Ask(*name, spec->versions, !request.is_transitive);
  if (!known) {
    ReportFailure(admission, spec->Pinned(), known.error(), name.findings, answer.findings);
    return std::move(known).error();
  }

  const ReleaseFacts& facts = known->facts;
  Package package = Package::FromManifest(facts.manifest, facts.record, facts.record.root());
  package.manifest.name = spec->package.name();
  package.integrity = known->candidate.integrity;
  known->candidate.is_vouched_for = request.is_transitive;
  // A release that only awaits review is resolved, so that one report shows all that it brings.
  if (package.CarriesOthers() ||
      WorstOf(admission.Objections(known->candidate)) >= Verdict::kError) {
    Judged<AdmittedRelease> admitted = admission.Admit(known->candidate);
    if (!admitted) {
      answer.findings.Add(known->candidate.release, admitted.findings);
      return Refused(request);
    }
    answer.archive = {*std::move(admitted.value), facts};
  }
  if (!known->explanation.empty())
    answer.findings.Add(known->candidate.release, known->explanation);

  return package;
}

Result<KnownRelease> GatedSource::Ask(const ClearedName& name, const Spec& spec, bool is_direct) {
  const PackageId& package = name.package();
  std::unique_lock lock(mutex_);
  Listing& listing = listings_[package];
  lock.unlock();
  const std::scoped_lock turn(listing.turn);
  if (listing.trouble) return *listing.trouble;
  const bool refreshes =
      !listing.is_fetched && (options_.refresh_all || options_.refresh.contains(package.name()));
  const auto start = std::chrono::steady_clock::now();
  std::optional<PackageManager> for_direct;
  if (is_direct && options_.installer.resolution == "lowest-direct")
    for_direct.emplace(options_.installer).resolution = "lowest";
  Result<KnownRelease> known = ChooseRelease(context_, name, spec, options_.target,
                                             refreshes ? Freshness::kCurrent : Freshness::kRecent,
                                             for_direct ? *for_direct : options_.installer);
  listing.is_fetched = true;
  if (std::chrono::steady_clock::now() - start > kLongWait) has_waited_ = true;
  if (!known && !known.FailedWith(Code::kNotFound)) listing.trouble = known.error();
  return known;
}

Result<ArchiveContents> GatedSource::Open(const Package& package) {
  const auto given = given_.find(&package);
  // A pinned package that is copied to another place was not among the answers.
  const Answer* answer = given != given_.end() ? given->second : nullptr;
  if (answer == nullptr) {
    answer = given_.at(Choose({package.manifest.name, package.manifest.version, true}).get());
  }
  if (!answer->archive) return answer->package->failure.value_or(Refused({package.manifest.name}));
  Result<ArchiveContents> contents = ReadContents(context_, *answer->archive, package);
  if (!contents) {
    archive_findings_.Add(answer->archive->release.release(),
                          {context_.admission.Explain(contents.error())});
  }
  return contents;
}

void GatedSource::AddFindings(const Package& package, const std::vector<std::string>& via,
                              Report& report) {
  const auto given = given_.find(&package);
  if (given != given_.end()) Merge(given->second->findings, via, report);
}

bool GatedSource::ReportFatalRefusal(const Error& error, Report& report) {
  Merge(archive_findings_, {}, report);
  const auto cause = std::ranges::find_if(failed_, [&](const Answer* answer) {
    return error.message().ends_with(answer->package->failure->message());
  });
  if (cause != failed_.end()) Merge((*cause)->findings, {}, report);
  return cause != failed_.end() || !archive_findings_.rows().empty();
}

}  // namespace tidegate::npm
