#include "core/shared_bytes.h"

#include <sys/mman.h>

namespace tidegate {

SharedBytes::SharedBytes(std::string bytes) {
  auto owner = std::make_shared<const std::string>(std::move(bytes));
  view_ = *owner;
  owner_ = std::move(owner);
}

Result<SharedBytes> SharedBytes::Map(int fd) {
  const std::size_t size_bytes = TRY(FileSize(fd));
  SharedBytes bytes;
  if (size_bytes == 0) return bytes;
  void* address = mmap(nullptr, size_bytes, PROT_READ, MAP_PRIVATE, fd, 0);
  if (address == MAP_FAILED) return Error::FromErrno("map a file");
  bytes.owner_.reset(address, [size_bytes](void* start) { munmap(start, size_bytes); });
  bytes.view_ = {static_cast<const char*>(address), size_bytes};
  return bytes;
}

}  // namespace tidegate
