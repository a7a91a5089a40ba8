#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tidegate::api {

/// Each role may do all that those before it may. kAnonymous is loopback with no token.
enum class Role : std::uint8_t { kAnonymous, kAgent, kCi, kReviewer, kAdmin };

enum class Permission : std::uint8_t {
  kPage,  ///< The web page's own files. They hold no data, and need no token anywhere.
  kVet,   ///< Vetting, the mirror and health.
  kRead,
  kBuild,
  kTag,  ///< Moving an image's name, which others trust.
  kReview,
  kAdmin,
};

struct Caller {
  bool May(Permission permission) const;

  /// For the log, and for limits: "token:NAME" or "anonymous". A token's name is never reused.
  std::string name = "anonymous";
  Role role = Role::kAnonymous;
};

std::string_view RoleName(Role role);
/// Only the roles that a token can have.
std::optional<Role> RoleNamed(std::string_view name);
Role LeastRoleFor(Permission permission);

}  // namespace tidegate::api
