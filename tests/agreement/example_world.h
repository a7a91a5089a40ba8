#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agreement/example.h"
#include "cli/verification/publishing_world.h"
#include "support/pypi_index.h"
#include "support/served_world.h"

namespace tidegate::test {

/// How the registry and a lockfile list an npm release. Texts are members of a JSON object.
struct NpmListing {
  /// In place of the fields of the archive's package.json.
  std::optional<std::string> fields;
  std::string publisher = "ana";
  std::string license = "MIT";
  bool has_hash = true;
  bool has_provenance = false;
  /// Only a lockfile says this.
  bool is_optional = false;
  enum class Signature : std::uint8_t { kValid, kForged, kAbsent };
  Signature signature = Signature::kValid;
};

/// One home and its server, with a registry, an index and a forge that hold many examples. What is
/// published here trips no rule unless it is made to.
class ExampleWorld : public ServedWorld {
 public:
  explicit ExampleWorld(Runtime runtime);

  /// A lockfile pins the release of a name that was published last.
  void Publish(const NpmPackage& package, const NpmListing& listing = {});
  void Upload(PythonPackage package, const PypiUpload& how = {});
  /// Gives an example's lockfile this entry: members of a JSON object, or a requirement's line.
  void Pin(const Example& example, std::string entry);
  /// Adds an OSV record about every version of a name. `more` is members of a JSON object.
  void Advise(const std::string& id, const Example& example, const std::string& name,
              std::string_view more = R"("summary":"made up")");
  void Deny(const std::string& entry);
  /// Serves a file, for the URL "https://files.example/NAME".
  void Host(const std::string& name, std::string bytes) {
    forge_.Serve("/" + name, std::move(bytes));
  }
  /// Serves a repository, and returns its address.
  std::string Commit(const Example& example, std::vector<Member> files);

  /// Sets every rule that a policy can set, but for `held`. A running server reloads.
  void SetRules(Verdict setting, const std::map<Rule, Verdict>& held);
  void SaveHome();
  /// Puts the saved home back, so that it has seen no release, and starts a server on it.
  void RestoreHome();

  /// Each replaces the project's files with ones that ask for these examples, of one ecosystem.
  void WriteManifest(const std::vector<const Example*>& examples) const;
  void WriteLockfile(const std::vector<const Example*>& examples) const;
  void EmptyProject() const;

  /// An admin's.
  const std::string& token() const { return token_; }
  Runtime runtime() const { return runtime_; }
  const PypiIndex& index() const { return index_; }

  /// By ecosystem: the digest of the image that holds its examples.
  std::map<std::string, std::string> images;

 private:
  Runtime runtime_;
  RegistrySigner signer_;
  PypiIndex index_;
  HttpServer forge_;
  /// By name, then by version.
  std::map<std::string, std::map<std::string, std::string>> records_;
  std::map<std::string, std::map<std::string, std::string>> times_;
  /// By "ecosystem:name".
  std::map<std::string, std::string> pins_;
  std::vector<std::string> advisories_;
  std::vector<std::string> denied_;
  std::string token_;
  bool is_serving_ = false;
};

}  // namespace tidegate::test
