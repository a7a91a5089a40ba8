#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/json_writer.h"
#include "support/http_server.h"
#include "support/wheels.h"

namespace tidegate::test {

struct PypiRelease {
  std::string name;
  std::string version = "1.0";
  /// Empty leaves it out.
  std::string uploaded = "2020-01-01T00:00:00Z";
  std::optional<std::string> yanked;
  /// More lines for METADATA.
  std::string metadata;
};

/// How a real file is listed.
struct PypiUpload {
  bool is_source = false;
  /// What is served beside it: its own METADATA unless this is set. Empty for none.
  std::optional<std::string> metadata;
  std::string uploaded = "2020-01-01T00:00:00Z";
  std::string requires_python;
  bool has_hash = true;
  bool has_provenance = false;
  bool is_yanked = false;
};

/// A Python package index, in JSON, below /simple/ on a server that must outlive it.
class PypiIndex {
 public:
  explicit PypiIndex(HttpServer& server) : server_(server) {}

  std::string url() const { return server_.url() + "simple/"; }
  /// Lists and serves a wheel that has only METADATA. Publishing a version again
  /// replaces it, with another hash if `metadata` differs.
  void Publish(const PypiRelease& release);

  /// Lists and serves a wheel or source archive, and returns its SHA-256.
  std::string Upload(const PythonPackage& package, const PypiUpload& how = {});

 private:
  void List(const std::string& name, const std::string& filename, Json file);

  HttpServer& server_;
  /// By package, then by file name.
  std::map<std::string, std::map<std::string, Json>> files_;
};

}  // namespace tidegate::test
