#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "resolver/project_files.h"
#include "runtime/base/base_image.h"

namespace tidegate {

namespace conda {
class Channel;
struct PinnedInterpreter;
}  // namespace conda

/// What a command does about the pins in tidegate.lock.
enum class PinUse : std::uint8_t {
  kComplete,  ///< Keeps them, and adds those that are missing.
  kRenew,
  kFrozen,  ///< Fails if one is missing or stale.
};

/// Why a frozen build stops. `problem` is a sentence, and `command` is what mends it.
Error MissingPin(std::string_view problem, std::string_view command = "tidegate build");

/// What a project and its packages have to say about the version of Node or Python. An objection is
/// a sentence, such as "package.json asks for Node >=22".
struct VersionNeeds {
  /// The numbers that a version manager's file gives, and a sentence that says so.
  std::string named;
  std::string named_reason;
  /// The project's own objection to a version. Empty if it has none.
  std::function<std::string(const std::string& version)> of_project;
  /// Whether that objection stops the command. If not, it is a warning.
  bool is_binding = false;
  /// One for each package that does not suit a version. May be null.
  std::function<std::vector<std::string>(const std::string& version)> of_packages;
  /// One for each that would have to be compiled for it, which counts for less. May be null.
  std::function<std::vector<std::string>(const std::string& version)> of_binaries;
};

/// What a project runs on, as far as that must be known before its packages are chosen.
class ProjectRuntime {
 public:
  struct Request {
    PinUse use = PinUse::kComplete;
    AskedVersions asked;
    /// If not, it is enough to know an interpreter's series, and the channel is not asked.
    bool builds = false;
  };

  /// Pins the base that tidegate.toml names, and takes the versions that are asked for or locked.
  /// For the Debian runtime it asks nothing of anyone.
  static Result<ProjectRuntime> Open(Context& context, const ProjectFiles& files, Request request,
                                     Report& report);

  /// Whether an option or tidegate.toml gave its version, so that version files do not count.
  bool IsAsked(const Interpreter& interpreter) const;
  /// Whether nothing has fixed its version: no base, no request and no tidegate.lock.
  bool IsFree(const Interpreter& interpreter) const;
  /// Sets `target` and `layout` to the version that suits best. It may be called again with more
  /// needs. One that is locked changes only for a binding objection.
  Status Choose(Context& context, const Interpreter& interpreter, const VersionNeeds& needs,
                Report& report);
  /// Fails or warns if the version does not suit, and says how to get one that does.
  Status Check(Context& context, const Interpreter& interpreter, const VersionNeeds& needs,
               Report& report);

  /// Whether it comes from conda-forge, so that Debian's is not needed.
  bool IsFromChannel(const Interpreter& interpreter) const;
  /// Those that do. Their packages get rows in `report`, where a refusal blocks.
  Result<std::vector<conda::PinnedInterpreter>> PinInterpreters(Context& context, Report& report);

  /// Pins the image `name` for the [compiler] table of the project in `folder`, and checks that
  /// what is compiled there will load in `base`.
  Result<BaseImage> PinCompiler(Context& context, const Path& folder,
                                const std::string& name) const;

  PinUse pin_use = PinUse::kComplete;
  /// Nothing for the Debian runtime.
  std::optional<BaseImage> base;
  Target target;
  RuntimeLayout layout;
  /// Whether tidegate.lock has yet to learn of `base`.
  bool is_base_unsaved = false;

 private:
  struct Choice {
    enum class By : std::uint8_t { kProject, kLock, kRequest };

    By by = By::kProject;
    /// The numbers that the channel's version must start with. Empty for Debian's.
    std::string wanted;
    std::vector<RuntimePin> locked;
  };

  Status OpenBase(Context& context, const ProjectFiles& files, const std::string& name,
                  bool has_compiler_base);
  Status ReadLocked(const ProjectFiles& files, Report& report);
  Status TakeAsked(Context& context, const Interpreter& interpreter, const std::string& asked,
                   const std::string& reason, Report& report);
  Result<conda::Channel*> FindChannel(Context& context);
  /// The version that `numbers` stand for; empty if none can be had.
  Result<std::string> VersionFor(Context& context, const Interpreter& interpreter,
                                 const std::string& numbers);
  Result<bool> TakeNamed(Context& context, const Interpreter& interpreter,
                         const VersionNeeds& needs, Report& report);
  /// An empty `version` is Debian's.
  void Use(const Interpreter& interpreter, const std::string& version, std::string reason,
           Report& report);
  std::string RemedyFor(Context& context, const Interpreter& interpreter,
                        const std::string& better);
  Choice ChoiceOf(const Interpreter& interpreter) const;

  bool builds_ = false;
  std::map<const Interpreter*, Choice> choices_;
  std::shared_ptr<conda::Channel> channel_;
};

/// The error for a base that lacks a language's runtime. `example` is an image that has it.
Error BaseLacks(const BaseImage& base, std::string_view what, std::string_view example);

}  // namespace tidegate
