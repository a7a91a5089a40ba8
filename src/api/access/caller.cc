#include "api/access/caller.h"

#include <array>

namespace tidegate::api {

bool Caller::May(Permission permission) const {
  return role >= LeastRoleFor(permission);
}

std::string_view RoleName(Role role) {
  constexpr std::array<std::string_view, 5> kNames = {"anonymous", "agent", "ci", "reviewer",
                                                      "admin"};
  return kNames.at(static_cast<std::size_t>(role));
}

std::optional<Role> RoleNamed(std::string_view name) {
  for (const Role role : {Role::kAgent, Role::kCi, Role::kReviewer, Role::kAdmin}) {
    if (RoleName(role) == name) return role;
  }
  return std::nullopt;
}

Role LeastRoleFor(Permission permission) {
  switch (permission) {
    case Permission::kPage:
    case Permission::kVet:
      return Role::kAnonymous;
    case Permission::kRead:
    case Permission::kBuild:
      return Role::kAgent;
    case Permission::kTag:
      return Role::kCi;
    case Permission::kReview:
      return Role::kReviewer;
    case Permission::kAdmin:
      break;
  }
  return Role::kAdmin;
}

}  // namespace tidegate::api
