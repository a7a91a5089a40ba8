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

Result<ProjectRuntime> ProjectRuntime::Open(Context& context, const ProjectFiles& files,
                                            PinUse use) {
  const ProjectSettings settings = TRY(ProjectSettings::Load(files).As(Code::kBadInput));
  if (settings.base.empty()) return ProjectRuntime{.pin_use = use};
  const std::optional<Digest> locked = TRY(LockedDigest(files, settings.base, false, use));
  const BaseImage base = TRY(PinBase(context, settings.base, locked, use == PinUse::kRenew));
  ProjectRuntime runtime{use, base, base.facts.target, base.facts.layout, locked != base.digest};
  if (settings.compiler_base.empty()) return runtime;
  // It is fetched only if a script calls for it, and must then have Node in the same place.
  RuntimeLayout& layout = runtime.layout;
  layout.has_compiler = true;
  if (layout.node_headers.empty())
    layout.node_headers = Path(layout.node).parent_path().parent_path();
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
      .Hint(
          fmt::format("choose a base that has it, such as {}; a project with both Node and Python "
                      "packages needs one that has both",
                      example));
}

std::string FirstTagThatFits(std::vector<std::string> usual, std::string_view demand,
                             const std::function<bool(const std::string&)>& fits) {
  constexpr std::size_t kMostTried = 16;
  std::vector<std::string> tags = std::move(usual);
  for (std::string_view word : Words(demand, " <>=~^!|,'\"vx*")) {
    while (word.ends_with('.')) word.remove_suffix(1);
    if (!word.empty() && IsDigit(word.front()) && tags.size() < kMostTried) tags.emplace_back(word);
  }
  for (const std::string& tag : tags) {
    std::string newest = tag;
    while (std::ranges::count(newest, '.') < 2) newest += ".999";
    if (IsAlphanumericOr(tag, ".") && fits(newest)) return tag;
  }
  return {};
}

std::string AdviseBase(std::string_view image, std::string_view tag) {
  return fmt::format(R"(put base = "{}:{}-slim" under [runtime] in tidegate.toml)", image, tag);
}

}  // namespace tidegate
