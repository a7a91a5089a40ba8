#pragma once

#include "core/text.h"
#include "support/catch.h"
#include "support/pypi_index.h"
#include "support/trees.h"
#include "support/world.h"

namespace tidegate::test {

/// A world whose index serves real wheels.
struct PythonWorld : World {
  explicit PythonWorld(Runtime runtime = Runtime::kStandIn)
      : World(runtime), index(registry().server()) {}

  /// Uploads a wheel that holds one module of its own name, and returns its SHA-256.
  std::string Publish(PythonPackage package, const PypiUpload& how = {}) {
    if (package.files.empty()) {
      package.files = {{ReplaceAll(package.name, "-", "_") + ".py",
                        fmt::format("VERSION = '{}'\n", package.version)}};
    }
    return index.Upload(package, how);
  }

  void Write(const Path& name, std::string_view text) const { WriteFile(project() / name, text); }
  std::size_t Requests(std::string_view part) { return registry().server().CountRequests(part); }

  /// "name==version" for each Python package of an image, joined by spaces.
  std::string PackagesOf(const std::string& image) const {
    const Reply reply = Ask({"image", "inspect", image});
    std::vector<std::string> pins;
    for (const JsonView package : reply.json["packages"].Items()) {
      if (package["ecosystem"].Text() == "pypi")
        pins.push_back(package["name"].Text() + "==" + package["version"].Text());
    }
    return Join(pins, " ");
  }

  /// Unpacks one layer, and returns its site-packages.
  Path SitePackages(const std::string& image, std::size_t layer = 1) const {
    const Path folder = scratch("venv");
    std::filesystem::remove_all(folder);
    ExtractErofs(LayerOf(image, layer), folder);
    return folder / "opt/venv/lib/python3.13/site-packages";
  }

  PypiIndex index;
};

}  // namespace tidegate::test
