#include "agreement/example_world.h"

#include <csignal>

#include "core/text.h"
#include "core/toml.h"

namespace tidegate::test {
namespace {

void ReplaceFolder(const Path& folder, const Path& source) {
  namespace fs = std::filesystem;
  fs::remove_all(folder);
  fs::copy(source, folder, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
}

std::string JoinMembers(std::vector<std::string> members) {
  std::erase(members, "");
  return Join(members, ",");
}

std::string DependenciesOn(const std::vector<const Example*>& examples) {
  std::map<std::string, std::string> ranges;
  for (const Example* each : examples)
    ranges[each->name] = Json(each->range.empty() ? each->version : each->range).Compact();
  return R"("dependencies":)" + JsonObject(ranges);
}

/// `entries` are as for World::WriteLock().
std::string AsBunLock(const std::map<std::string, std::string>& entries) {
  std::map<std::string, std::string> packages;
  for (const auto& [path, members] : entries) {
    if (path.empty()) continue;
    const JsonDocument entry = Must(JsonDocument::Parse("{" + members + "}"));
    packages[entry["name"].Text()] =
        fmt::format(R"(["{}@{}","",{},"{}"])", entry["name"].Text(), entry["version"].Text(),
                    entry.root().Dump(), entry["integrity"].Text());
  }
  return fmt::format(R"({{"lockfileVersion":1,"workspaces":{{"":{{{}}}}},"packages":{}}})",
                     entries.at(""), JsonObject(packages));
}

}  // namespace

ExampleWorld::ExampleWorld(Runtime runtime)
    : ServedWorld(runtime), runtime_(runtime), index_(registry().server()) {
  registry().server().Serve("/-/npm/v1/keys", R"({"keys":[)" + signer_.Listing() + "]}");
  EnforceNameRules();
  SetPolicy("lists.allow", R"(["npm:kit-*", "pypi:kit-*"])");
  SetPolicy("licenses.deny", R"(["GPL-3.0"])");
  SetPolicy("forge", fmt::format(R"([{{host = "forge.example", url = "{}"}}])", forge_.url()));
  SetPolicy("scripts.mirror",
            fmt::format(R"([{{site = "https://files.example", url = "{}"}}])", forge_.url()));
  SetPolicy("sandbox.memory_mib", "256");
  if (runtime == Runtime::kStandIn) SetPolicy("scripts.skip", R"(["npm:*"])");
  token_ = Token("admin");
}

void ExampleWorld::Publish(const NpmPackage& package, const NpmListing& listing) {
  const std::string archive = TarballOf(package);
  const std::string path = NpmRegistry::ArchivePath(package.name, package.version);
  const std::string hash = fmt::format(R"("integrity":"{}")", IntegrityOf(archive));
  const std::string fields =
      JoinMembers({fmt::format(R"("name":"{}","version":"{}")", package.name, package.version),
                   listing.fields.value_or(package.fields)});
  const RegistrySigner signer =
      listing.signature == NpmListing::Signature::kForged ? RegistrySigner() : signer_;
  const std::string dist = JoinMembers(
      {fmt::format(R"("tarball":"{}{}")", registry().url(), path.substr(1)),
       listing.has_hash ? hash : "", listing.has_provenance ? kAttested : "",
       listing.signature == NpmListing::Signature::kAbsent ? "" : signer.Signatures(package)});

  records_[package.name][package.version] =
      fmt::format(R"({{{},"license":"{}","_npmUser":{{"name":"{}"}},"dist":{{{}}}}})", fields,
                  listing.license, listing.publisher, dist);
  times_[package.name][package.version] = Json(package.published).Compact();
  // A lockfile says only whether there are scripts.
  const std::string scripted =
      fmt::format(R"("version":"{}","hasInstallScript":true)", package.version);
  pins_["npm:" + package.name] =
      JoinMembers({Contains(fields, R"("scripts")") ? scripted : fields, hash,
                   listing.is_optional ? R"("optional":true)" : ""});
  registry().server().Serve(path, archive);
  registry().server().Serve(
      "/" + package.name,
      JsonObject({{"name", Json(package.name).Compact()},
                  {"dist-tags", JsonObject({{"latest", Json(package.version).Compact()}})},
                  {"versions", JsonObject(records_[package.name])},
                  {"time", JsonObject(times_[package.name])}}));
}

void ExampleWorld::Upload(PythonPackage package, const PypiUpload& how) {
  if (!Contains(package.metadata, "License")) package.metadata += "License-Expression: MIT\n";
  pins_["pypi:" + package.name] = fmt::format("{}=={} --hash=sha256:{}", package.name,
                                              package.version, index_.Upload(package, how));
}

void ExampleWorld::Pin(const Example& example, std::string entry) {
  pins_[example.ecosystem + ":" + example.name] = std::move(entry);
}

void ExampleWorld::Advise(const std::string& id, const Example& example, const std::string& name,
                          std::string_view more) {
  advisories_.push_back(fmt::format(
      R"({{"id":"{}",{},"affected":[{{"package":{{"ecosystem":"{}","name":"{}"}},"versions":["{}"]}}]}})",
      id, more, example.IsNpm() ? "npm" : "PyPI", name, example.version));
  WriteFile(scratch("osv.json"), "[" + Join(advisories_, ",") + "]");
  REQUIRE(Run({"feeds", "import", scratch("osv.json")}).status == 0);
}

void ExampleWorld::Deny(const std::string& entry) {
  denied_.push_back(TomlString(entry));
  SetPolicy("lists.deny", "[" + Join(denied_, ", ") + "]");
}

std::string ExampleWorld::Commit(const Example& example, std::vector<Member> files) {
  const std::string repository = fmt::format("/{}/{}", example.ecosystem, example.name);
  for (Member& file : files) file.path = "top/" + file.path;
  forge_.Serve(fmt::format("{}/archive/v{}.tar.gz", repository, example.version),
               Gzip(MakeArchive(files)));
  return "https://forge.example" + repository;
}

void ExampleWorld::SetRules(Verdict setting, const std::map<Rule, Verdict>& held) {
  std::set<std::string> settings;
  for (const Example& example : Examples()) {
    if (FixedVerdictOf(example.rule)) continue;
    const Verdict verdict = held.contains(example.rule) ? held.at(example.rule) : setting;
    settings.insert(fmt::format(R"({} = "{}")", NameOf(example.rule), NameOf(verdict)));
  }
  SetPolicy("rules", "{" + Join(settings, ", ") + "}");
  if (is_serving_) REQUIRE(Post("/v1/reload", "{}", token_).status == 200);
}

void ExampleWorld::SaveHome() {
  ReplaceFolder(scratch("saved"), home());
}

void ExampleWorld::RestoreHome() {
  if (is_serving_) Stop(SIGKILL);
  ReplaceFolder(home(), scratch("saved"));
  // Writes the policy as it was last set.
  SetPolicy("version", "1");
  Start();
  is_serving_ = true;
}

void ExampleWorld::EmptyProject() const {
  for (const Path& file : Must(ListDirectory(project()))) {
    if (file.filename() != "tidegate.lock") std::filesystem::remove(file);
  }
}

void ExampleWorld::WriteManifest(const std::vector<const Example*>& examples) const {
  EmptyProject();
  if (examples.front()->IsNpm())
    return WriteFile(project() / "package.json", "{" + DependenciesOn(examples) + "}");
  std::string text;
  for (const Example* each : examples) text += each->Requirement() + "\n";
  WriteFile(project() / "requirements.txt", text);
}

void ExampleWorld::WriteLockfile(const std::vector<const Example*>& examples) const {
  EmptyProject();
  std::map<std::string, std::string> entries = {{"", DependenciesOn(examples)}};
  std::string lines;
  for (const Example* each : examples) {
    for (const std::string& name : {each->name, each->Part()}) {
      const auto pin = pins_.find(each->ecosystem + ":" + name);
      if (pin == pins_.end()) continue;
      entries["node_modules/" + name] = pin->second;
      lines += pin->second + "\n";
    }
  }
  if (examples.front()->is_locked_by_bun) {
    WriteManifest(examples);
    return WriteFile(project() / "bun.lock", AsBunLock(entries));
  }
  if (examples.front()->IsNpm()) return WriteLock(entries);
  WriteFile(project() / "requirements.txt", lines);
}

}  // namespace tidegate::test
