#include "api/random_id.h"

#include <unistd.h>

#include "core/digest.h"

namespace tidegate::api {

Result<std::string> RandomHex(std::size_t digits) {
  std::string bytes(32, 0);
  if (getentropy(bytes.data(), bytes.size()) != 0) return Error::FromErrno("get random bytes");
  return Digest::Of(bytes).Hex().substr(0, digits);
}

}  // namespace tidegate::api
