#pragma once

#include <optional>
#include <vector>

#include "store/image_states.h"
#include "workflow/build.h"
#include "workflow/project.h"

namespace tidegate {

inline constexpr std::string_view kFromOwnSource = "built from its project's source";

/// A small project that builds an image again, kept beside it so that packages can be added to it.
/// An image's own list of packages will not do: it lacks the ranges, and the layout of the tree.
///
/// Each ecosystem chooses its files: the project's own without their secrets, or new ones that hold
/// only what was selected.
///
/// Projects with other ranges or overrides can give the same image, so a recipe has an owner: the
/// operator, a server's caller, or a tag.
struct Recipe {
  static constexpr std::string_view kOperator{};

  /// Call once it is installed.
  static Result<Recipe> Of(const OpenedProject& project);
  /// Whose recipe `caller` means by `reference` to `image`: that tag's, else the caller's own, else
  /// the operator's, else the one that its other builders share. Code::kBadInput if there is none.
  static Result<std::string> FindOwner(const Store& store, const ImageRecord& image,
                                       std::string_view reference, std::string_view caller);
  static Result<Recipe> Load(const Store& store, const Digest& image,
                             std::string_view owner = kOperator);
  /// Replaces the recipes of `builder` and of `tags`, and no other.
  Status Save(const Store& store, const Digest& image, std::string_view builder,
              const std::vector<std::string>& tags = {}) const;

  /// Builds it as it is, from `folder`, which holds its files.
  BuildRequest RequestIn(const Path& folder) const;

  FileTexts files;
  Omit omit;
  bool run_scripts = true;
  std::vector<Member> members;
  /// Only Of() knows it.
  std::optional<Repeatability> repeatability;
};

/// Makes an evicted image whole, once a build has stored its layers again.
Status RestoreLayers(const Store& store, const Digest& image);

/// Adds `specs` to a recipe whose files are in `folder`, keeping its pins, and builds the result.
BuildOutcome Extend(Context& context, const Recipe& recipe, const Path& folder,
                    const std::vector<std::string>& specs, const AskedVersions& runtimes,
                    const std::vector<std::string>& tags);

}  // namespace tidegate
