#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "resolver/project_files.h"
#include "runtime/base/base_image.h"

namespace tidegate {

/// What a command does about the pins in tidegate.lock.
enum class PinUse : std::uint8_t {
  kComplete,  ///< Keeps them, and adds those that are missing.
  kRenew,
  kFrozen,  ///< Fails if one is missing or stale.
};

/// Why a frozen build stops. `problem` is a sentence, and `command` is what mends it.
Error MissingPin(std::string_view problem, std::string_view command = "tidegate build");

/// What a project runs on, as far as that must be known before its packages are chosen.
struct ProjectRuntime {
  /// Pins the base that tidegate.toml names. For the Debian runtime it asks nothing of anyone.
  static Result<ProjectRuntime> Open(Context& context, const ProjectFiles& files,
                                     PinUse use = PinUse::kComplete);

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
};

/// The error for a base that lacks a language's runtime. `example` is an image that has it.
Error BaseLacks(const BaseImage& base, std::string_view what, std::string_view example);

/// The first of `usual`, or else of the numbers in `demand`, that `fits` as a full version. A tag
/// with fewer than three numbers stands for the newest release that starts with it.
std::string FirstTagThatFits(std::vector<std::string> usual, std::string_view demand,
                             const std::function<bool(const std::string&)>& fits);
/// Says how to choose the slim image of that tag.
std::string AdviseBase(std::string_view image, std::string_view tag);

}  // namespace tidegate
