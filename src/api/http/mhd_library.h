#pragma once

#include <microhttpd.h>

#include "core/shared_library.h"

namespace tidegate::api {

/// Throws if it cannot.
inline void* FindInMhd(const char* name) {
  return RequireFunction("libmicrohttpd.so.12", name, "libmicrohttpd12");
}

/// libmicrohttpd, loaded on first use, so that no other command pays for it and for GnuTLS.
struct MhdLibrary {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define MHD_FUNCTION(f) decltype(&MHD_##f) f = Load(decltype (&MHD_##f)(), "MHD_" #f)
  template <typename Function>
  static Function Load(Function /*type*/, const char* name) {
    return reinterpret_cast<Function>(FindInMhd(name));
  }

  MHD_FUNCTION(add_response_header);
  MHD_FUNCTION(create_response_from_buffer);
  MHD_FUNCTION(create_response_from_fd64);
  MHD_FUNCTION(destroy_response);
  MHD_FUNCTION(get_connection_info);
  MHD_FUNCTION(get_connection_values);
  MHD_FUNCTION(queue_response);
  MHD_FUNCTION(start_daemon);
  MHD_FUNCTION(stop_daemon);
#undef MHD_FUNCTION
};

const MhdLibrary& Mhd();

}  // namespace tidegate::api
