#include "ecosystems/debian/part.h"

#include "core/text.h"
#include "resolver/debian/settings_edit.h"

namespace tidegate::debian {
namespace {

class DebianPart final : public ProjectPart {
 public:
  DebianPart(ProjectWork& work, std::vector<Spec> specs) : work_(work), specs_(std::move(specs)) {
    lockfile = work.folder / "tidegate.lock";
    is_pinned = true;
  }

  Status Vet() override {
    const Result<PinnedRuntime>& runtime = work_.toolchain().Runtime();
    return runtime ? Status(Ok{}) : runtime.error();
  }

  /// A build has the runtime admitted before any part.
  Result<std::vector<AdmittedArchive>> Admit(const Target& /*target*/) override {
    return std::vector<AdmittedArchive>();
  }

  Result<Installed> Install(const AdmittedSet& /*admitted*/, trust::Draft& graph) override {
    TRY(Draw({}, graph));
    return Installed();
  }

  Result<std::vector<Candidate>> Draw(const Target& /*target*/, trust::Draft& graph) override {
    TRY(Vet());
    const PinnedRuntime& runtime = *work_.toolchain().Runtime();
    const PackageIndex index(runtime.records);
    for (const Spec& spec : specs_) {
      if (const PackageRecord* record = index.Meeting({{.name = spec.package.name()}}))
        graph.Add(record->release).is_direct = true;
    }
    return std::vector<Candidate>();
  }

  Status AddToRecipe(FileTexts& texts, std::vector<Member>& /*members*/) override {
    // A project's own file is copied as it is.
    if (work_.folder.empty())
      texts["tidegate.toml"] = TRY(WithPackages(texts["tidegate.toml"], specs_));
    return Ok{};
  }

  std::vector<Presence> Explain(std::string_view spec) override {
    const Result<PinnedRuntime>& runtime = work_.toolchain().Runtime();
    if (!runtime) {
      work_.report.Fail(runtime.error());
      return {};
    }
    const std::string_view wanted = TakeUntil(spec, "=@");
    const auto record = std::ranges::find(runtime->records, wanted, &PackageRecord::name);
    if (record == runtime->records.end()) return {};
    Presence presence{.subject = record->release,
                      .title = Subject(record->release).ToString(),
                      .if_unneeded = "it is part of the runtime"};
    const auto paths = PathsFromExtras(runtime->records, runtime->selection);
    if (paths.contains(record->name()))
      presence.reasons.push_back({paths.at(record->name()), record->name()});
    return {presence};
  }

 private:
  ProjectWork& work_;
  std::vector<Spec> specs_;
};

}  // namespace

std::unique_ptr<ProjectPart> MakePart(ProjectWork& work, std::vector<Spec> specs) {
  return specs.empty() ? nullptr : std::make_unique<DebianPart>(work, std::move(specs));
}

}  // namespace tidegate::debian
