#pragma once

#include "cli/base/made_image.h"
#include "cli/python/python_world.h"
#include "core/toml.h"

namespace tidegate::test {

/// A world whose policy approves an image registry, which short names refer to.
struct BaseWorld : PythonWorld {
  BaseWorld() {
    SetPolicy("images.registry",
              fmt::format(R"([{{name = "registry.example", url = "{}"}}])", images.url()));
    SetPolicy("images.default_prefix", R"("registry.example/library")");
  }

  static MadeImage Node(const std::string& version) {
    return MadeImage().Add(SystemFiles()).Add(NodeFiles(version), "zstd");
  }

  void Name(const std::string& base, const std::string& more = {}) const {
    Write("tidegate.toml", fmt::format("[runtime]\nbase = {}\n{}", TomlString(base), more));
  }
  /// Serves `image` as "base:1", and has the project ask for that.
  Digest StandOn(const MadeImage& image) {
    Name("base:1");
    return image.Serve(images, "library/base", "1");
  }
  /// A project with no packages.
  void NeedNode() const { WriteLock({}); }
  std::string Pins() const { return Slurp(project() / "tidegate.lock"); }

  HttpServer images;
};

}  // namespace tidegate::test
