#include "support/temp_dir.h"

#include <cstdlib>
#include <fstream>
#include <stdexcept>

#include "core/limits.h"

namespace tidegate::test {

TempDir::TempDir() {
  std::string name = std::filesystem::temp_directory_path() / "tidegate-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void WriteFile(const Path& path, std::string_view content) {
  std::filesystem::create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << content)) {
    throw std::runtime_error("cannot write " + path.string());
  }
}

std::string Slurp(const Path& path) {
  Result<std::string> content = ReadFile(path, limits::kGiB);
  if (!content) throw std::runtime_error(content.error().message());
  return *std::move(content);
}

void FlipBit(const Path& path) {
  std::string content = Slurp(path);
  content.at(content.size() / 2) ^= 1;
  // The file may be a link into a home that other tests share.
  std::filesystem::remove(path);
  WriteFile(path, content);
}

}  // namespace tidegate::test
