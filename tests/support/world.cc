#include "support/world.h"

#include <stdexcept>

#include "core/json_writer.h"
#include "core/npm/install_path.h"
#include "core/text.h"
#include "core/toml.h"
#include "sandbox/host_checks.h"
#include "support/debian_mirror.h"
#include "support/outside_data.h"

namespace tidegate::test {
namespace {

namespace fs = std::filesystem;

Path BuildFolder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path();
}

Path Seed() {
  return BuildFolder() / "test-seed";
}

ProcessOutput Succeeded(ProcessOutput output) {
  if (output.status == 0) return output;
  throw std::runtime_error(
      fmt::format("exit status {}\n{}{}", output.status, output.out, output.err));
}

}  // namespace

std::string Reply::RulesOf(std::string_view name) const {
  std::vector<std::string> rules;
  for (const JsonView package : json["packages"].Items()) {
    if (package["name"].String() != name) continue;
    for (const JsonView finding : package["findings"].Items()) {
      rules.push_back(finding["rule"].Text() + ":" + finding["verdict"].Text());
    }
  }
  return Join(rules, " ");
}

JsonView Reply::FindingOf(std::string_view name) const {
  for (const JsonView package : json["packages"].Items()) {
    const std::vector<JsonView> findings = package["findings"].Items();
    if (package["name"].String() == name && !findings.empty()) return findings.front();
  }
  return {};
}

bool World::CanBootVms() {
  for (const HostCheck& check : CheckSandboxHost()) {
    if (!Needs(check.state != HostCheck::State::kMissing, check.name)) return false;
  }
  return Needs(Exists(Seed() / "project/tidegate.lock"), "the runtime that scripts/test fetches");
}

Path World::Program() {
  return BuildFolder() / "tidegate";
}

World::World(Runtime runtime) {
  fs::create_directories(project());
  fs::create_directories(home());
  policy_["npm.registry"] = TomlString(registry_.url());
  policy_["pypi.index"] = TomlString(registry_.url() + "simple/");
  if (runtime == Runtime::kReal) {
    fs::create_directories(home() / "blobs/sha256");
    for (const fs::directory_entry& blob : fs::directory_iterator(Seed() / "home/blobs/sha256")) {
      fs::create_symlink(blob, home() / "blobs/sha256" / blob.path().filename());
    }
    fs::create_directories(home() / "snapshots");
    const Result<std::vector<Path>> snapshots = ListDirectory(Seed() / "home/snapshots");
    for (const Path& snapshot : *snapshots) {
      fs::create_symlink(snapshot, home() / "snapshots" / snapshot.filename());
    }
    for (const char* file : {"home/ledger.sqlite", "home/ledger.sqlite-wal"}) {
      if (Exists(Seed() / file)) fs::copy(Seed() / file, home());
    }
    fs::copy(Seed() / "project/tidegate.lock", project());
    // All that the runtime needs is in that home, so this mirror has nothing.
    policy_["debian.mirror"] = TomlString(registry_.url() + "debian/");
  } else {
    debian_ = std::make_unique<DebianMirror>();
    const JsonDocument table = *ParseToml(debian_->PolicyToml());
    for (const auto& [key, value] : table["debian"].Members()) {
      policy_[fmt::format("debian.{}", key)] = value.Dump();
    }
  }
  // Fixtures have made-up names. Tests of the rules about names call EnforceNameRules().
  policy_["rules.unfamiliar"] = policy_["rules.lookalike"] = R"("allow")";
  policy_["feeds.public"] = "false";
  // Nearly all would be loaded, each build in a microVM.
  policy_["code.load"] = R"("none")";
  // Or the machine's own channel would be found.
  policy_["conda.enabled"] = "false";
  SetPolicy("network.retries", "0");
}

World::~World() = default;

void World::SetPolicy(const std::string& key, const std::string& value) {
  policy_[key] = value;
  std::string text;
  for (const auto& entry : policy_) text += fmt::format("{} = {}\n", entry.first, entry.second);
  WriteFile(home() / "policy.toml", text);
}

void World::EnforceNameRules() {
  policy_.erase("rules.unfamiliar");
  policy_.erase("rules.lookalike");
  SetPolicy("version", "1");
}

void World::WriteLock(std::map<std::string, std::string> entries) const {
  std::map<std::string, std::string> direct;
  for (const auto& [path, members] : entries) {
    const auto place = npm::InstallPath::Parse(path);
    if (place && place->owner.empty()) direct[std::string(place->name)] = R"("*")";
  }
  entries.emplace("", R"("dependencies":)" + JsonObject(direct));
  for (auto& [path, members] : entries) members = fmt::format("{{{}}}", members);
  WriteFile(project() / "package.json", entries[""]);
  WriteFile(project() / "package-lock.json",
            JsonObject({{"lockfileVersion", "3"}, {"packages", JsonObject(entries)}}));
}

void World::Depend(const std::vector<NpmPackage>& packages) {
  std::map<std::string, std::string> entries;
  for (const NpmPackage& package : packages) {
    registry_.Publish(package);
    entries["node_modules/" + package.name] = registry_.EntryFor(package.name, package.version);
  }
  WriteLock(entries);
}

Command World::CommandFor(std::vector<std::string> arguments) const {
  std::vector<std::string> environment = {
      "TIDEGATE_HOME=" + home().string(), "PATH=" + GetEnv("PATH").value_or(""),
      "TIDEGATE_PUBLIC_FEEDS=off", "HOST_SECRET=only-the-host-knows"};
  environment.insert(environment.end(), variables.begin(), variables.end());
  return {Program(), std::move(arguments), std::move(environment), project()};
}

ProcessOutput World::Run(std::vector<std::string> arguments, std::string_view input) const {
  return *RunProcess(CommandFor(std::move(arguments)), input, 240);
}

Reply World::Ask(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), "--json");
  const ProcessOutput output = Run(std::move(arguments));
  Result<JsonDocument> json = JsonDocument::Parse(output.out);
  if (!json) throw std::runtime_error("not JSON: " + output.out + output.err);
  return {output.status, output.out, *std::move(json)};
}

std::string World::Build(std::vector<std::string> options) const {
  options.insert(options.begin(), "build");
  return std::string(Trim(Succeeded(Run(std::move(options))).out));
}

Path World::Clients() {
  return BuildFolder() / "test-clients";
}

std::string World::Npm() {
  return Clients() / "bin/npm";
}

ProcessOutput World::RunNpm(const Path& folder, std::vector<std::string> arguments) const {
  arguments.insert(arguments.end(), {"--registry=" + registry_.url(), "--no-audit", "--no-fund",
                                     "--no-update-notifier", "--ignore-scripts", "--umask=022"});
  return Succeeded(
      RunTool(Npm(), std::move(arguments), folder, {"HOME=" + scratch("npm").string()}));
}

Path World::LayerOf(const std::string& image, std::size_t layer) const {
  return Ask({"image", "inspect", image}).json["layers"].Items().at(layer)["path"].Text();
}

Path World::Unpack(const std::string& image) const {
  const Path folder = scratch("unpacked");
  fs::remove_all(folder);
  ExtractErofs(LayerOf(image, 1), folder);
  return folder / "app";
}

std::size_t World::CountImages() const {
  return Ask({"image", "ls"}).json["images"].Items().size();
}

}  // namespace tidegate::test
