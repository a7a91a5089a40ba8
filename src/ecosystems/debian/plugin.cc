#include "ecosystems/debian/plugin.h"

#include "core/debian/traits.h"
#include "core/text.h"
#include "ecosystems/debian/part.h"
#include "ecosystems/debian/vet.h"
#include "resolver/debian/settings_edit.h"

namespace tidegate::debian {
namespace {

std::optional<Spec> ReadOne(const Admission& admission, std::string_view text, Report& report) {
  // A package URL's namespace.
  Consume(text, "debian/");
  const std::string name(TakeUntil(text, "=@<> "));
  Judged<PackageId> package = admission.ParseName(kEcosystem, name);
  if (!package) {
    if (PackageId::Parse(kEcosystem, ToLower(name))) {
      package.findings.front().suggestion = ToLower(name);
      package.findings.front().next_step = "write it in lower case";
    }
    report.Add({kEcosystem, name}, package.findings);
    return std::nullopt;
  }
  // Reports put "@" before a version, and apt "=".
  const bool has_version = Consume(text, "=") || Consume(text, "@") || !text.empty();
  Result<Spec> spec = Spec::Parse(has_version ? fmt::format("{}={}", name, text) : name);
  if (spec) return *std::move(spec);
  Finding finding = MalformedSpec(admission, *package, spec.error());
  finding.next_step = fmt::format("write deb:{0}, or deb:{0}=VERSION", name);
  report.Add(*package, {finding});
  return std::nullopt;
}

std::vector<Spec> ReadAll(ProjectWork& work, const Plugin::Specs& texts) {
  std::vector<Spec> specs;
  for (const std::string& text : texts) {
    if (auto spec = ReadOne(work.context.admission, text, work.report))
      specs.push_back(*std::move(spec));
  }
  return specs;
}

Result<std::vector<Spec>> ListedBy(const ProjectWork& work) {
  return ParseSpecs(work.settings.system_packages);
}

class DebianPlugin final : public Plugin {
 public:
  DebianPlugin() : Plugin(kEcosystem) {}

  std::optional<Release> ReadSpec(const Admission& admission, const std::string& spec,
                                  Report& report) const override {
    const std::optional<Spec> read = ReadOne(admission, spec, report);
    return read ? std::optional(read->ToRelease()) : std::nullopt;
  }

  Part MakeUp(ProjectWork& work, const Specs& specs) const override {
    std::vector<Spec> read = ReadAll(work, specs);
    for (const Spec& spec : read) work.settings.system_packages.push_back(spec.ToString());
    return MakePart(work, std::move(read));
  }

  Status VetSpecs(ProjectWork& work, const Specs& specs) const override {
    return VetPackages(work, ReadAll(work, specs));
  }

  Result<std::optional<InspectedArchive>> Inspect(Context& context, const ClearedName& /*name*/,
                                                  const std::string& spec, Spool& spool,
                                                  std::optional<Candidate>& chosen,
                                                  Report& report) const override {
    return InspectPackage(context, ReadOne(context.admission, spec, report).value(), spool, chosen,
                          report);
  }

  /// tidegate.toml counts whichever file is named.
  bool Reads(std::string_view /*file_name*/) const override { return false; }

  Part Load(ProjectWork& work, const ProjectLocation& /*location*/,
            const PackageSource& /*source*/) const override {
    return MakePart(work, TRY(ListedBy(work)));
  }

  Result<bool> VetNames(ProjectWork& work, const ProjectLocation& /*location*/) const override {
    const std::vector<Spec> specs = TRY(ListedBy(work));
    for (const Spec& spec : specs)
      work.report.Add(spec.ToRelease(), work.context.admission.Admit({spec.ToRelease()}).findings);
    return !specs.empty();
  }

  /// The toolchain saves what it has pinned.
  Result<bool> Lock(ProjectWork& work, const ProjectLocation& location,
                    const LockRequest& /*request*/, bool /*is_alone*/,
                    ProjectEdits& /*edits*/) const override {
    const std::unique_ptr<ProjectPart> part = TRY(Load(work, location, {}));
    if (part) TRY(part->Vet());
    return part != nullptr;
  }

  Status Add(ProjectWork& work, const ProjectFiles& files, const Specs& specs,
             const AddRequest& /*request*/, ProjectEdits& edits) const override {
    if (!work.settings.base.empty()) {
      return Error(Code::kBadInput, "Debian packages cannot be added to the base {}",
                   work.settings.base)
          .Hint("name a base that has them, or take `base` out of tidegate.toml");
    }
    const std::string before = work.settings.text.value_or("");
    std::string after =
        TRY(WithPackages(before, ReadAll(work, specs)).While(files.NameOf("tidegate.toml")));
    const ProjectSettings edited = TRY(ProjectSettings::Load(files.With("tidegate.toml", after)));
    TRY(VetPackages(work, TRY(ParseSpecs(edited.system_packages))));
    if (after != before) edits.SetManifest("tidegate.toml", std::move(after));
    return Ok{};
  }

  bool ReadForServer(const ProjectLocation& location, const tidegate::Selection& /*selection*/,
                     FileTexts& /*sent*/) const override {
    const Result<ProjectSettings> settings = ProjectSettings::Load(location.files);
    return settings && !settings->system_packages.empty();
  }

  Status VetInstall(ProjectWork& work, const PackageSource& /*source*/, const Specs& specs,
                    const PackageManager& installer) const override {
    return VetPackages(work, ReadAll(work, specs), installer);
  }
};

}  // namespace

std::unique_ptr<const Plugin> MakePlugin() {
  return std::make_unique<DebianPlugin>();
}

}  // namespace tidegate::debian
