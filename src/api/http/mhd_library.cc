#include "api/http/mhd_library.h"

namespace tidegate::api {

const MhdLibrary& Mhd() {
  static const MhdLibrary library;
  return library;
}

}  // namespace tidegate::api
