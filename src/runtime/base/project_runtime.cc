#include "runtime/base/project_runtime.h"

#include <algorithm>

#include "core/debian/version.h"
#include "core/limits.h"
#include "core/text.h"
#include "resolver/project_settings.h"

namespace tidegate {
namespace {

/// The digest that tidegate.lock has for the image `name`, if it is to be kept.
Result<std::optional<Digest>> LockedDigest(const ProjectFiles& files, const std::string& name,
                                           bool is_compiler, PinUse use) {
  const std::string file = files.NameOf("tidegate.lock");
  const auto text = TRY(files.read("tidegate.lock", limits::kManifestBytes).As(Code::kBadInput));
  if (text && use == PinUse::kRenew) {
    TRY(RuntimeLock::CheckVersion(*text).While(file));
  } else if (text) {
    const RuntimeLock lock = TRY(RuntimeLock::Parse(*text).While(file));
    const std::optional<SystemPins> pins = is_compiler ? lock.compiler : lock.runtime;
    if (pins && pins->base == name && pins->digest) return pins->digest;
  }
  if (use != PinUse::kFrozen) return std::nullopt;
  return MissingPin(fmt::format("tidegate.lock does not pin the base {:.300}", name));
}

/// What decides whether native code that was compiled in one image loads in another.
std::string InterfaceOf(const BaseFacts& facts, const RuntimeLayout& needed) {
  const Target& target = facts.target;
  std::string text = target.libc;
  if (!needed.node.empty()) {
    text += facts.layout.node.empty()
                ? ", no Node"
                : fmt::format(", Node {} at {}", Cut(target.node_version, ".").first,
                              facts.layout.node);
  }
  if (!needed.python.empty()) {
    const std::string series = target.python_version.substr(0, target.python_version.rfind('.'));
    text += facts.layout.python.empty()
                ? ", no Python"
                : fmt::format(", Python {} at {}", series, facts.layout.python);
  }
  return text;
}

Status CheckCompilesFor(const BaseImage& compiler, const BaseImage& base) {
  const auto refuse = [&](const std::string& reason) {
    return Error(Code::kBadInput, "the compiler_base {} {}", compiler.name, reason)
        .Hint("name the full image of the same release, such as node:24 for node:24-slim");
  };
  if (!compiler.facts.layout.has_compiler) return refuse("lacks cc, c++ or make");
  const std::string given = InterfaceOf(compiler.facts, base.facts.layout);
  const std::string needed = InterfaceOf(base.facts, base.facts.layout);
  if (given != needed)
    return refuse(fmt::format("has {}, but {} has {}", given, base.name, needed));
  const std::string& glibc = compiler.facts.target.glibc_version;
  if (std::is_lteq(debian::CompareVersions(glibc, base.facts.target.glibc_version))) return Ok{};
  return refuse(fmt::format("has glibc {}, which is newer than that of {}", glibc, base.name));
}

}  // namespace

Error MissingPin(std::string_view problem, std::string_view command) {
  return Error(Code::kBadInput, "{}, and the build is frozen", problem)
      .Hint(
          fmt::format("run `{}` where the project is edited, and commit what it writes", command));
}

Status ProjectRuntime::OpenBase(Context& context, const ProjectFiles& files,
                                const std::string& name, bool has_compiler_base) {
  const std::optional<Digest> locked = TRY(LockedDigest(files, name, false, pin_use));
  base = TRY(PinBase(context, name, locked, pin_use == PinUse::kRenew));
  target = base->facts.target;
  layout = base->facts.layout;
  is_base_unsaved = locked != base->digest;
  if (!has_compiler_base) return Ok{};
  // It is fetched only if a script calls for it, and must then have Node in the same place.
  layout.has_compiler = true;
  if (layout.node_headers.empty())
    layout.node_headers = Path(layout.node).parent_path().parent_path();
  return Ok{};
}

Result<ProjectRuntime> ProjectRuntime::Open(Context& context, const ProjectFiles& files,
                                            Request request, Report& report) {
  TRY(CheckAskedVersions(request.asked));
  ProjectSettings settings = TRY(ProjectSettings::Load(files).As(Code::kBadInput));
  ProjectRuntime runtime;
  runtime.pin_use = request.use;
  runtime.builds_ = request.builds;
  TRY(settings.base.empty()
          ? runtime.ReadLocked(files, report)
          : runtime.OpenBase(context, files, settings.base, !settings.compiler_base.empty()));
  for (const Interpreter* each : kInterpreters) {
    const std::string name(each->name);
    const bool is_given = !request.asked[name].empty();
    const std::string& asked = is_given ? request.asked[name] : settings.runtimes[name];
    if (asked.empty()) continue;
    const std::string reason = fmt::format(
        "{} asks for {} {}", is_given ? "the request" : "tidegate.toml", each->title, asked);
    TRY(runtime.TakeAsked(context, *each, asked, reason, report));
  }
  return runtime;
}

Result<BaseImage> ProjectRuntime::PinCompiler(Context& context, const Path& folder,
                                              const std::string& name) const {
  const auto locked = TRY(LockedDigest(ProjectFiles::OnHost(folder), name, true, pin_use));
  BaseImage compiler = TRY(PinBase(context, name, locked, pin_use == PinUse::kRenew));
  TRY(CheckCompilesFor(compiler, *base));
  return compiler;
}

Error BaseLacks(const BaseImage& base, std::string_view what, std::string_view example) {
  return Error(Code::kBadInput, "the project needs {}, which the base {} does not have on its PATH",
               what, base.name)
      .Hint(fmt::format("take `base` out of tidegate.toml, or choose one that has all that the "
                        "project needs, such as {}",
                        example));
}

}  // namespace tidegate
