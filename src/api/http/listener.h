#pragma once

#include <string>
#include <string_view>

#include "core/file.h"

namespace tidegate::api {

/// A bound socket, which does not listen yet.
struct Listener {
  /// `address` is HOST:PORT, with an IPv6 address in brackets. Port 0 takes a free one.
  static Result<Listener> Bind(std::string_view address);

  UniqueFd socket;
  /// With the port that it got.
  std::string address;
  bool is_loopback = false;
};

}  // namespace tidegate::api
