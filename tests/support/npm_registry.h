#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/archives.h"
#include "support/http_server.h"

namespace tidegate::test {

struct NpmPackage {
  std::string name;
  std::string version = "1.0.0";
  /// More members of package.json, as JSON text with no braces.
  std::string fields;
  /// With paths inside the package. package.json is added unless it is among them.
  std::vector<Member> files;
  /// Empty for a registry that gives no date.
  std::string published = "2020-01-01T00:00:00.000Z";
};

std::string TarballOf(const NpmPackage& package);
/// As a lockfile writes it.
std::string IntegrityOf(std::string_view archive);

/// An npm registry on loopback, which stock npm can use too.
class NpmRegistry {
 public:
  /// Makes it the latest release of its name.
  void Publish(const NpmPackage& package) { Publish(package, TarballOf(package)); }
  void Publish(const NpmPackage& package, const std::string& archive);
  void Tag(const std::string& name, const std::string& tag, const std::string& version);

  /// The members of a lockfile's entry for a published release, as JSON text with no braces.
  const std::string& EntryFor(const std::string& name, const std::string& version = "1.0.0") const;
  static std::string ArchivePath(const std::string& name, const std::string& version = "1.0.0");

  const std::string& url() const { return server_.url(); }
  HttpServer& server() { return server_; }

 private:
  struct Listing {
    std::map<std::string, std::string> tags;
    std::map<std::string, std::string> records;
    std::map<std::string, std::string> times;
    std::map<std::string, std::string> lock_entries;
  };
  void ServePackument(const std::string& name);

  HttpServer server_;
  std::map<std::string, Listing> listings_;
};

/// A JSON object from keys and JSON texts.
std::string JsonObject(const std::map<std::string, std::string>& members);

}  // namespace tidegate::test
