// Which Node and Python an image gets. In order: what an option or tidegate.toml asks for, what
// tidegate.lock pins, what a version manager's file names, Debian's if nothing objects to it, and
// else the version with the fewest objections.

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/conda/traits.h"
#include "core/debian/traits.h"
#include "core/limits.h"
#include "core/text.h"
#include "resolver/debian/closure.h"
#include "runtime/base/project_runtime.h"
#include "runtime/conda/channel.h"

namespace tidegate {
namespace {

std::string DebianVersionOf(const Interpreter& interpreter) {
  return Target().*interpreter.version_in;
}

/// Stands for the newest release that starts with `numbers`, where the channel is not asked.
constexpr std::string_view kNewest = ".999";

std::string Padded(std::string numbers, std::string_view filler = kNewest) {
  while (std::ranges::count(numbers, '.') < 2) numbers += filler;
  return numbers;
}

std::string Unpadded(std::string_view version) {
  return std::string(Cut(version, kNewest).first);
}

struct Objections {
  static Objections To(const std::string& version, const VersionNeeds& needs) {
    Objections found{needs.of_project(version)};
    if (!found.of_project.empty()) return found;
    if (needs.of_packages) found.of_packages = needs.of_packages(version);
    found.refusals = found.of_packages.size();
    if (needs.of_binaries)
      std::ranges::move(needs.of_binaries(version), std::back_inserter(found.of_packages));
    return found;
  }

  bool empty() const { return of_project.empty() && of_packages.empty(); }
  bool AreFewerThan(const Objections& other) const {
    return of_project.empty() &&
           (!other.of_project.empty() || std::pair(refusals, of_packages.size()) <
                                             std::pair(other.refusals, other.of_packages.size()));
  }
  std::string ToString() const {
    if (of_packages.size() < 2) return of_packages.empty() ? of_project : of_packages.front();
    return fmt::format("{} (and {} more like it)", of_packages.front(), of_packages.size() - 1);
  }

  std::string of_project;
  std::vector<std::string> of_packages;
  /// How many of those, from the first, no compiler can mend.
  std::size_t refusals = 0;
};

/// The usual series, and then what the objection itself names, since a project may ask for one
/// release alone, or for a series that is newer than this program.
std::vector<std::string> NumbersToTry(const Interpreter& interpreter,
                                      const Objections& objections) {
  constexpr std::size_t kMostTried = 20;
  std::vector<std::string> tried;
  for (const std::string_view series : Words(interpreter.known_series)) {
    if (!objections.of_project.empty() ||
        std::is_gteq(CompareDottedNumbers(series, interpreter.oldest_unasked)))
      tried.emplace_back(series);
  }
  const std::string text = objections.ToString();
  for (std::string_view word : Words(Cut(text, " asks for ").second, " <>=~^!|,'\"vx*()")) {
    word = word.substr(0, word.find_last_not_of('.') + 1);
    if (tried.size() >= kMostTried ||
        !CheckAskedVersions({{std::string(interpreter.name), std::string(word)}}) || word.empty())
      continue;
    tried.insert(tried.end(), {std::string(word), Padded(std::string(word), ".0")});
  }
  return tried;
}

using VersionFinder = std::function<Result<std::string>(const std::string& numbers)>;

/// The first version with the fewest objections, if those are fewer than `present`; else empty.
/// `find` may ask the channel, so it is called only for numbers that would be better.
Result<std::string> FindBetter(const Interpreter& interpreter, const VersionNeeds& needs,
                               Objections present, const VersionFinder& find) {
  std::string best;
  for (const std::string& numbers : NumbersToTry(interpreter, present)) {
    if (present.empty()) break;
    if (!Objections::To(Padded(numbers), needs).AreFewerThan(present)) continue;
    std::string version = TRY(find(numbers));
    if (version.empty()) continue;
    if (Objections real = Objections::To(version, needs); real.AreFewerThan(present)) {
      best = std::move(version);
      present = std::move(real);
    }
  }
  return best;
}

void PlaceInterpreter(const Interpreter& interpreter, const std::string& version,
                      RuntimeLayout& layout, Target& target) {
  const RuntimeLayout debian;
  const bool is_debians = version.empty();
  const std::string prefix(interpreter.prefix);
  target.*interpreter.version_in = is_debians ? DebianVersionOf(interpreter) : version;
  if (&interpreter == &kPython) {
    layout.python =
        is_debians ? debian.python : prefix + "/bin/python" + interpreter.SeriesOf(version);
    layout.python_prefix = is_debians ? debian.python_prefix : prefix;
    return;
  }
  layout.node = is_debians ? debian.node : prefix + "/bin/node";
  layout.node_installer =
      is_debians ? debian.node_installer : prefix + "/bin/" + NodeInstallerName();
  layout.node_gyp = is_debians ? debian.node_gyp : "/usr/local/bin/node-gyp";
  layout.node_headers = is_debians ? debian.node_headers : prefix;
  // The channel's index does not say which comes with Node.
  target.node_installer_version = is_debians ? Target().node_installer_version : "";
}

}  // namespace

ProjectRuntime::Choice ProjectRuntime::ChoiceOf(const Interpreter& interpreter) const {
  const auto found = choices_.find(&interpreter);
  return found == choices_.end() ? Choice() : found->second;
}

bool ProjectRuntime::IsAsked(const Interpreter& interpreter) const {
  return ChoiceOf(interpreter).by == Choice::By::kRequest;
}

bool ProjectRuntime::IsFree(const Interpreter& interpreter) const {
  return !base && ChoiceOf(interpreter).by == Choice::By::kProject;
}

bool ProjectRuntime::IsFromChannel(const Interpreter& interpreter) const {
  return !ChoiceOf(interpreter).wanted.empty();
}

Result<conda::Channel*> ProjectRuntime::FindChannel(Context& context) {
  if (!channel_) {
    channel_ = std::make_shared<conda::Channel>(
        TRY(conda::Channel::Find(context, pin_use == PinUse::kRenew)));
  }
  return channel_.get();
}

Result<std::string> ProjectRuntime::VersionFor(Context& context, const Interpreter& interpreter,
                                               const std::string& numbers) {
  if (!builds_) return Padded(numbers);
  const Result<conda::Channel*> channel = FindChannel(context);
  return channel ? (*channel)->NewestAllowed(interpreter, numbers) : std::string();
}

void ProjectRuntime::Use(const Interpreter& interpreter, const std::string& version,
                         std::string reason, Report& report) {
  Choice& choice = choices_[&interpreter];
  choice.wanted = Unpadded(version);
  choice.locked.clear();
  PlaceInterpreter(interpreter, version, layout, target);
  const std::string name(interpreter.name);
  report.runtimes.erase(name);
  if (version.empty() && reason.empty()) return;
  report.runtimes[name] = {
      Unpadded(target.*interpreter.version_in),
      std::string(version.empty() ? debian::kTraits.title : conda::kTraits.title),
      std::move(reason)};
}

Status ProjectRuntime::ReadLocked(const ProjectFiles& files, Report& report) {
  if (pin_use == PinUse::kRenew) return Ok{};
  const std::string text =
      TRY(files.read("tidegate.lock", limits::kManifestBytes).As(Code::kBadInput)).value_or("");
  // Parsing it would be much of a warm build's time, and most have no more than this to say.
  if (!Contains(text, debian::kRuntimeBase)) return Ok{};
  for (const Interpreter* each : kInterpreters) choices_[each].by = Choice::By::kLock;
  if (!Contains(text, "interpreters")) return Ok{};

  RuntimeLock lock = TRY(RuntimeLock::Parse(text).While(files.NameOf("tidegate.lock")));
  for (const Interpreter* each : kInterpreters) {
    const auto pins = lock.interpreters.find(each->name);
    if (pins == lock.interpreters.end()) continue;
    Use(*each, PinOf(*each, pins->second)->release.version, "tidegate.lock pins it", report);
    choices_[each].locked = std::move(pins->second);
  }
  return Ok{};
}

Status ProjectRuntime::TakeAsked(Context& context, const Interpreter& interpreter,
                                 const std::string& asked, const std::string& reason,
                                 Report& report) {
  const std::string present = target.*interpreter.version_in;
  const bool is_fixed = !IsFree(interpreter);
  choices_[&interpreter].by = Choice::By::kRequest;
  if (is_fixed && StartsWithNumbers(present, asked)) return Ok{};
  if (base) {
    return Error(Code::kBadInput, "{}, which the base {} does not have", reason, base->name)
        .Hint("take `base` out of tidegate.toml, or ask for no version");
  }
  if (pin_use == PinUse::kFrozen)
    return MissingPin(fmt::format("tidegate.lock does not pin {} {}", interpreter.title, asked));
  if (const Result<conda::Channel*> channel = builds_ ? FindChannel(context) : nullptr; !channel) {
    if (!StartsWithNumbers(DebianVersionOf(interpreter), asked))
      return Error(channel.error()).While(reason);
    Use(interpreter, "", reason, report);
    return Ok{};
  }
  // If the gate allows none, pinning it shows why.
  const std::string version = TRY(VersionFor(context, interpreter, asked));
  Use(interpreter, version.empty() ? Padded(asked) : version, reason, report);
  return Ok{};
}

Result<bool> ProjectRuntime::TakeNamed(Context& context, const Interpreter& interpreter,
                                       const VersionNeeds& needs, Report& report) {
  if (needs.named.empty() || !CheckAskedVersions({{std::string(interpreter.name), needs.named}}))
    return false;
  const std::string series = interpreter.SeriesOf(needs.named);
  for (const std::string& numbers : {needs.named, series}) {
    const std::string version = TRY(VersionFor(context, interpreter, numbers));
    if (version.empty() || (needs.is_binding && !needs.of_project(version).empty())) continue;
    const bool is_exact = numbers == needs.named;
    Use(interpreter, version,
        needs.named_reason + (is_exact ? "" : ", and this is the newest of its series to be had"),
        report);
    return true;
  }
  if (!StartsWithNumbers(DebianVersionOf(interpreter), series)) return false;
  Use(interpreter, "", needs.named_reason, report);
  return true;
}

Status ProjectRuntime::Choose(Context& context, const Interpreter& interpreter,
                              const VersionNeeds& needs, Report& report) {
  if (base || IsAsked(interpreter) || pin_use == PinUse::kFrozen) return Ok{};
  if (!IsFree(interpreter)) {
    if (!needs.is_binding || needs.of_project(target.*interpreter.version_in).empty()) return Ok{};
    choices_[&interpreter].by = Choice::By::kProject;
  }
  if (TRY(TakeNamed(context, interpreter, needs, report))) return Ok{};

  const Objections to_debians = Objections::To(DebianVersionOf(interpreter), needs);
  const auto find = [&](const std::string& numbers) -> Result<std::string> {
    // Without a channel, a build would give such packages Debian's.
    if (to_debians.of_project.empty() && !FindChannel(context)) return "";
    return VersionFor(context, interpreter, numbers);
  };
  const std::string better = TRY(FindBetter(interpreter, needs, to_debians, find));
  Use(interpreter, better, better.empty() ? "" : to_debians.ToString(), report);
  return Ok{};
}

std::string ProjectRuntime::RemedyFor(Context& context, const Interpreter& interpreter,
                                      const std::string& better) {
  if (better.empty()) return "no version suits all of the project's files, so change one of them";
  if (base) {
    return fmt::format(R"(in tidegate.toml, take out `base`, or set it to "{}:{}-slim")",
                       interpreter.name, better);
  }
  if (const Result<conda::Channel*> channel = FindChannel(context); !channel)
    return channel.error().hint();
  if (ChoiceOf(interpreter).by == Choice::By::kLock)
    return "`tidegate build --update-runtime` chooses again, and pins that";
  return fmt::format("ask for another, as with --{} {}", interpreter.name, better);
}

Status ProjectRuntime::Check(Context& context, const Interpreter& interpreter,
                             const VersionNeeds& needs, Report& report) {
  const std::string version = target.*interpreter.version_in;
  if (builds_) {
    report.runtimes.try_emplace(std::string(interpreter.name), version,
                                base ? base->name : std::string(debian::kTraits.title));
  }
  const Objections objections = Objections::To(version, needs);
  const std::string better = Unpadded(TRY(FindBetter(
      interpreter, needs, objections, [](const std::string& numbers) { return Padded(numbers); })));
  if (objections.of_project.empty() && better.empty()) return Ok{};

  const std::string problem = fmt::format("{}, but the image has {} {}", objections.ToString(),
                                          interpreter.title, Unpadded(version));
  const std::string remedy = RemedyFor(context, interpreter, better);
  if (needs.is_binding && !objections.of_project.empty())
    return Error(Code::kBadInput, "{}", problem).Hint(remedy);
  report.Note(fmt::format("Warning: {}; {}.", problem, remedy));
  return Ok{};
}

Result<std::vector<conda::PinnedInterpreter>> ProjectRuntime::PinInterpreters(Context& context,
                                                                              Report& report) {
  std::vector<conda::PinnedInterpreter> pinned;
  for (const Interpreter* each : kInterpreters) {
    Choice choice = ChoiceOf(*each);
    if (choice.wanted.empty()) continue;
    conda::Channel& channel =
        *TRY(FindChannel(context).While(fmt::format("getting {} {}", each->title, choice.wanted)));
    pinned.push_back(TRY(choice.locked.empty()
                             ? channel.PinNewest(*each, choice.wanted, report)
                             : channel.Confirm(*each, std::move(choice.locked), report)));
  }
  return pinned;
}

}  // namespace tidegate
