#include "workflow/loading.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/process.h"
#include "core/text.h"
#include "ecosystems/plugin.h"
#include "pipeline/load_standing.h"
#include "sandbox/host_checks.h"

namespace tidegate {
namespace {

/// Locks that all processes of a home share. Each is a byte of one empty file, so none is left
/// behind. They last as long as this object.
class LoadLocks {
 public:
  static Result<LoadLocks> Take(const Store& store, const std::vector<std::string>& names) {
    const Path path = store.home() / "vm-slots" / "loads";
    TRY(MakeDirectories(path.parent_path()));
    LoadLocks locks;
    locks.file_ = UniqueFd(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    // In one order for all, so that no two wait for each other.
    std::set<off_t> offsets;
    for (const std::string& name : names)
      offsets.insert(std::stol(Digest::Of(name).Hex().substr(0, 12), nullptr, 16));
    for (const off_t offset : offsets) {
      struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
      if (!locks.file_ || TEMP_FAILURE_RETRY(fcntl(locks.file_.get(), F_OFD_SETLKW, &range)) != 0)
        return Error::FromErrno("lock " + path.string());
    }
    return locks;
  }

 private:
  UniqueFd file_;
};

/// Releases that one project can hold.
struct Throwaway {
  std::vector<Candidate> releases;
  AskedVersions runtimes;
  /// Without what a package can be installed without, which may be what stands in the way.
  bool is_bare = false;
};

std::string WhatStopped(const Report& report) {
  for (const Subject& subject : report.MostUrgentFirst()) {
    for (const Finding& finding : report.rows().at(subject).findings) {
      if (!Blocks(finding.verdict)) continue;
      return fmt::format("a build of it stops at {} ({}): {:.300}", subject.ToString(),
                         NameOf(finding.rule), finding.message);
    }
  }
  if (report.error()) return fmt::format("{:.500}", report.error()->message());
  return "the microVM would install another file of this release";
}

std::string Unloaded(std::string_view reason) {
  return fmt::format("it was not loaded in a microVM: {}", reason);
}

std::string FailureOf(const Release& release, const Report& report) {
  if (const auto row = report.rows().find(release); row != report.rows().end()) {
    const auto said = std::ranges::find(row->second.findings, Rule::kNotLoaded, &Finding::rule);
    if (said != row->second.findings.end()) return said->message;
  }
  return Unloaded(WhatStopped(report));
}

class Loading {
 public:
  explicit Loading(const Context& home) : home_(home) {}

  Status Run(const std::vector<Candidate>& releases) && {
    for (const HostCheck& check : CheckSandboxHost()) {
      if (check.state == HostCheck::State::kMissing && obstacle_.empty())
        obstacle_ = fmt::format("no microVM can start: {}: {}", check.name, check.detail);
    }
    // Many share a VM. Alone, a release cannot be kept from it by another's faults.
    for (const Throwaway& together : Grouped(releases)) {
      if (together.releases.size() > 1) TRY(Attempt(together));
      for (const Candidate& release : together.releases) {
        TRY(Attempt({{release}, together.runtimes}));
        TRY(Attempt({.releases = {release}, .is_bare = true}));
      }
    }
    for (const Candidate& release : releases) {
      if (home_.admission.HasLoaded(release)) continue;
      TRY(NoteLoadFailure(home_, release,
                          obstacle_.empty() ? failures_[release.release] : Unloaded(obstacle_)));
    }
    return Ok{};
  }

 private:
  static std::vector<Throwaway> Grouped(const std::vector<Candidate>& releases) {
    std::vector<Throwaway> groups;
    for (const Candidate& release : releases) {
      const PackageId& package = release.release.package;
      const AskedVersions runtimes = PluginFor(package.ecosystem())->RuntimesFor(release);
      const auto has_room = [&](const Throwaway& group) {
        return group.runtimes == runtimes &&
               std::ranges::all_of(group.releases, [&](const Candidate& other) {
                 return other.release.package.ecosystem() == package.ecosystem() &&
                        other.release.package != package;
               });
      };
      if (const auto group = std::ranges::find_if(groups, has_room); group != groups.end()) {
        group->releases.push_back(release);
      } else {
        groups.push_back({{release}, runtimes});
      }
    }
    return groups;
  }

  Status Attempt(Throwaway project) {
    std::erase_if(project.releases,
                  [&](const Candidate& each) { return home_.admission.HasLoaded(each); });
    if (project.releases.empty() || !obstacle_.empty()) return Ok{};
    Report report;
    if (const Status installed = Install(project, report); !installed)
      report.Fail(installed.error());
    if (!project.is_bare) {
      for (const Candidate& each : project.releases)
        failures_[each.release] = FailureOf(each.release, report);
    }
    return home_.facts.Save();
  }

  Status Install(const Throwaway& project, Report& report) {
    // A script may compile for many minutes, or need a download that someone must approve.
    Scope scope{.scripts = Scope::Scripts::kUnlessPolicySkips, .opens_archives = true};
    scope.limits.script_ban = [](const Release& /*any*/) { return "only a build runs them"; };
    // Its dependencies are chosen afresh, so the caller may never install them.
    for (const Candidate& each : project.releases) scope.only_loads.insert(each.release);
    ProjectWork work{home_.Within(scope), report};
    work.settings.legacy_peer_deps = project.is_bare;
    work.omit = {.optional = project.is_bare, .peer = project.is_bare};
    work.runtime = TRY(ProjectRuntime::Open(work.context, ProjectFiles::None(),
                                            {.asked = project.runtimes, .builds = true}, report));
    const Ecosystem ecosystem = project.releases.front().release.package.ecosystem();
    Plugin::Specs specs;
    for (const Candidate& each : project.releases) {
      specs.push_back(fmt::format("{}{}{}", each.release.package.name(),
                                  ecosystem.traits().exact_sign, each.release.version));
    }

    const UniqueFd hold = TRY(home_.store.HoldOffCollector());
    const std::unique_ptr<ProjectPart> part = TRY(PluginFor(ecosystem)->MakeUp(work, specs));
    if (!part || !TRY(part->Resolve())) return Ok{};
    TRY(PrepareRuntime(work));
    const std::optional<AdmittedSet> admitted =
        Admission::AdmitAll(TRY(part->Admit(work.toolchain().Runtime()->target)), report);
    trust::Draft graph;
    if (admitted) TRY(part->Install(*admitted, graph));
    return Ok{};
  }

  /// The first load in a home fetches it, and others then need not.
  Status PrepareRuntime(ProjectWork& work) {
    const LoadLocks turn = TRY(LoadLocks::Take(home_.store, {"the runtime"}));
    const Result<Blob> layer = work.toolchain().RuntimeLayer();
    if (layer) return Ok{};
    const auto is_chosen = [&](const Interpreter* each) {
      return work.runtime.IsFromChannel(*each);
    };
    if (std::ranges::none_of(kInterpreters, is_chosen))
      obstacle_ = fmt::format("the microVM has no runtime: {:.500}", layer.error().message());
    return layer.error();
  }

  const Context& home_;
  /// What would stop any project.
  std::string obstacle_;
  std::map<Release, std::string> failures_;
};

Status LoadForParent() {
  const JsonDocument input = TRY(
      JsonDocument::Parse(TRY(TRY(Content::OfWholeFile(UniqueFd(dup(STDIN_FILENO)))).ReadAll())));
  Progress silence;
  const std::unique_ptr<Context> context = TRY(OpenContext(
      {input["home"].Text(), input["policy"].Text(), input["offline"].IsTrue()}, silence));
  return LoadAsRequested(*context, input["releases"]);
}

}  // namespace

Status LoadWithoutBuilding(const Context& home, const std::vector<Candidate>& releases) {
  std::vector<std::string> names;
  names.reserve(releases.size());
  for (const Candidate& each : releases) names.push_back(Subject(each.release).ToString());
  const LoadLocks turn = TRY(LoadLocks::Take(home.store, names));
  std::vector<Candidate> unloaded;
  for (const Candidate& each : releases) {
    TRY(home.facts.Reread(each.release.package));
    if (!home.admission.HasLoaded(each)) unloaded.push_back(each);
  }
  return unloaded.empty() ? Ok{} : Loading(home).Run(unloaded);
}

Error StillLoading() {
  return Error(Code::kUnavailable, "its code is still being loaded in a microVM")
      .Hint("try again in a minute; `tidegate vet` waits for it");
}

Json LoadRequestFor(const std::vector<Candidate>& releases) {
  Json request = Json::Array();
  for (const Candidate& each : releases) request.Push(ToJson(each).Add("file", each.file));
  return request;
}

Status LoadAsRequested(const Context& home, JsonView request) {
  std::vector<Candidate> releases;
  for (const JsonView item : request.Items())
    releases.emplace_back(TRY(CandidateFromJson(item))).file = item["file"].Text();
  return LoadWithoutBuilding(home, releases);
}

LoadRunner BackgroundLoader(ContextOptions options,
                            std::chrono::steady_clock::time_point deadline) {
  return [options = std::move(options), deadline](const std::vector<Candidate>& due) -> Status {
    const UniqueFd input =
        TRY(CreateMemoryFile(Json::Object({{"home", TRY(HomeFor(options)).string()},
                                           {"policy", options.policy_file.string()},
                                           {"offline", options.offline},
                                           {"releases", LoadRequestFor(due)}})
                                 .Compact()));
    UniqueFd output = TRY(CreateMemoryFile(""));
    // Ending setsid leaves the load running, in a session of its own.
    const Command command{"/usr/bin/setsid",
                          {"--fork", "--wait", std::filesystem::read_symlink("/proc/self/exe"),
                           std::string(kLoadProcessFlag)},
                          CurrentEnvironment(),
                          "."};
    ChildProcess child =
        TRY(ChildProcess::Start(command, {input.get(), output.get(), output.get()}));
    const auto left = std::chrono::duration_cast<std::chrono::milliseconds>(
        deadline - std::chrono::steady_clock::now());
    // It must at least have started.
    const std::optional<int> status = child.WaitFor(std::max<std::int64_t>(left.count(), 200));
    if (!status) return StillLoading();
    if (*status == 0) return Ok{};
    return Error(Code::kUnavailable, "loading its code broke off with status {}: {:.500}", *status,
                 Trim(TRY(TRY(Content::OfWholeFile(std::move(output))).ReadAll())))
        .Hint("run `tidegate vet` on it");
  };
}

int LoadProcessMain() {
  const Status loaded = LoadForParent();
  if (!loaded) std::ignore = WriteAll(STDERR_FILENO, loaded.error().message());
  return loaded ? 0 : 4;
}

}  // namespace tidegate
