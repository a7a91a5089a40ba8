#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/timestamp.h"
#include "support/archives.h"
#include "support/http_server.h"
#include "support/temp_dir.h"

namespace tidegate::test {

/// A throwaway OpenPGP key.
class SigningKey {
 public:
  enum class State : std::uint8_t { kValid, kExpired, kRevoked };
  explicit SigningKey(State state = State::kValid);

  /// A keyring that holds this key alone.
  Path keyring() const { return home_ / "keyring.gpg"; }
  std::string ClearSign(std::string_view text) const;
  /// Signs with a second key too, which the keyring lacks.
  std::string ClearSignWithStranger(std::string_view text) const;

 private:
  std::string Gpg(std::vector<std::string> arguments, std::string_view input = {}) const;

  TempDir home_;
};

struct DebianPackage {
  std::string name;
  std::string version = "1.0-1";
  /// More lines for its record, such as "Depends: libc6\n".
  std::string fields;
  std::vector<Member> files;
  /// If it is not empty, it is served in place of a .deb made of `files`.
  std::string archive;
  /// Such as "./postinst". If not given, it has one that fails, and no control file.
  std::optional<std::vector<Member>> scripts;
};

struct DebianSuite {
  /// The folder on the server, such as "debian".
  std::string root = "debian";
  std::string codename = "trixie";
  Timestamp date = 1'767'225'600;  // 2026-01-01T00:00:00Z
  /// More lines for its InRelease.
  std::string fields;
  std::map<std::string, DebianPackage> packages;
};

std::string MakeDeb(const std::vector<Member>& files);
std::string MakeDeb(const DebianPackage& package);

/// A signed Debian 13 archive on loopback, with a small stand-in for each package of the runtime
/// and for the kernel. Its packages are the same bytes every time; its key is new for each process.
class DebianMirror {
 public:
  DebianMirror();

  /// The "[debian]" table of a policy that uses this mirror.
  std::string PolicyToml() const;

  /// What the constructor published. Change it, then call Publish().
  DebianSuite& suite() { return suite_; }
  void Publish() { Publish(suite_); }
  /// Replaces all that was served under the suite's root.
  void Publish(const DebianSuite& suite, const SigningKey& key = Key());
  /// Where the main suite serves a package's .deb.
  std::string PathOf(const std::string& name) const;

  HttpServer& server() { return server_; }
  static const SigningKey& Key();

 private:
  HttpServer server_;
  DebianSuite suite_;
  std::map<std::string, std::vector<std::string>> served_by_root_;
};

}  // namespace tidegate::test
