#include "support/debian_mirror.h"

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <ctime>
#include <stdexcept>

#include "core/digest.h"
#include "core/process.h"
#include "core/text.h"
#include "resolver/debian/closure.h"

namespace tidegate::test {
namespace {

using Kind = Member::Kind;

std::string Xz(std::string_view bytes) {
  std::string packed(bytes.size() + 1024, '\0');
  std::size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_add_filter_xz(writer);
  archive_write_set_options(writer, "compression-level=0");
  archive_write_set_format_raw(writer);
  archive_write_set_bytes_per_block(writer, 0);
  archive_write_open_memory(writer, packed.data(), packed.size(), &size);
  archive_entry* entry = archive_entry_new();
  archive_entry_set_filetype(entry, AE_IFREG);
  archive_write_header(writer, entry);
  archive_write_data(writer, bytes.data(), bytes.size());
  archive_entry_free(entry);
  archive_write_free(writer);
  packed.resize(size);
  return packed;
}

std::string MailDate(Timestamp time) {
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%a, %d %b %Y %T UTC", &parts)};
}

std::string FilenameOf(const DebianPackage& package) {
  return fmt::format("pool/main/{}_{}_amd64.deb", package.name,
                     ReplaceAll(package.version, ":", "_"));
}

std::map<std::string, DebianPackage> StandIns() {
  std::map<std::string, DebianPackage> packages;
  const auto add = [&](DebianPackage package) {
    const std::string name = package.name;
    packages[name] = std::move(package);
  };
  for (const std::string& name : debian::RuntimeSelection({}).wanted) {
    add({name, "1.0-1", "Depends: libc6 (>= 2.38)\n", {{"./usr/bin/" + name, name, 0755}}});
  }
  for (const char* name : {"libstdc++6", "zlib1g"}) add({name});
  add({"base-files", "13.0", "Pre-Depends: awk\n", {{"./etc/debian_version", "13.0\n"}}});
  packages["mawk"].fields += "Provides: awk\n";
  packages["debianutils"].files = {{"./usr/bin/which.debianutils", "which", 0755}};
  add({"libc6", "2.41-1", "", {{"./usr/lib/x86_64-linux-gnu/libc.so.6", "libc", 0755}}});
  add({"nodejs", "20.19.2+dfsg-1", "Depends: libc6\n", {{"./usr/bin/node", "node", 0755}}});
  add({"npm",
       "9.2.0~ds1-3",
       "Depends: ca-certificates, node-semver, nodejs:any\n",
       {{"./usr/share/nodejs/npm/bin/npm-cli.js", "npm", 0755},
        {"./usr/bin/npm", "../share/nodejs/npm/bin/npm-cli.js", 0777, Kind::kSymlink}}});
  add({"python3", "3.13.5-1", "Depends: libc6\n", {{"./usr/bin/python3", "python", 0755}}});
  add({"node-semver", "7.6.1-2", "", {{"./usr/share/nodejs/semver/index.js", "semver"}}});
  add({"ca-certificates", "20250419", "", {{"./usr/sbin/update-ca-certificates", "", 0755}}});
  add({"jq", "1.7.1-6", "Depends: libc6\n", {{"./usr/bin/jq", "jq", 0755}}});
  for (const char* extra : {"ca-certificates", "jq"}) packages[extra].scripts.emplace();
  for (const std::string& name : debian::EssentialPackages()) add({name});
  add({"linux-image-cloud-amd64", "6.12.1-1",
       "Depends: linux-image-6.12.1-cloud-amd64 (= 6.12.1-1)\n"});
  add({"linux-image-6.12.1-cloud-amd64",
       "6.12.1-1",
       "Depends: kmod\n",
       {{"./boot/", "", 0755, Kind::kDirectory}, {"./boot/vmlinuz-6.12.1-cloud-amd64", "kernel"}}});
  return packages;
}

}  // namespace

SigningKey::SigningKey(State state) {
  Gpg({"--quick-generate-key", "archive@debian.example", "ed25519", "sign",
       state == State::kExpired ? "1d" : "never"});
  if (state == State::kRevoked) {
    // Only the exported keyring learns of it, so that the key can still sign.
    const Path certificate = ListDirectory(home_ / "openpgp-revocs.d")->front();
    const std::string revocation = ReplaceAll(Slurp(certificate), ":-----BEGIN", "-----BEGIN");
    WriteFile(keyring(), Gpg({"--export"}));
    Gpg({"--no-default-keyring", "--keyring", keyring(), "--import"}, revocation);
  } else {
    WriteFile(keyring(), Gpg({"--export"}));
  }
}

std::string SigningKey::Gpg(std::vector<std::string> arguments, std::string_view input) const {
  const std::optional<Path> gpg = FindProgram("gpg");
  const std::optional<Path> gpgconf = FindProgram("gpgconf");
  if (!gpg || !gpgconf) throw std::runtime_error("the tests need gpg and gpg-agent");
  // The clock stands in the past, so that a key can sign and yet have expired by now.
  arguments.insert(arguments.begin(), {"--homedir", home_.path(), "--batch", "--passphrase", "",
                                       "--faked-system-time", "20250101T000000!"});
  const auto output = RunProcess({*gpg, std::move(arguments)}, input);
  // At once rather than in a destructor, which a test that crashes would skip.
  std::ignore = RunProcess({*gpgconf, {"--homedir", home_.path(), "--kill", "gpg-agent"}});
  if (!output) throw std::runtime_error(output.error().message());
  if (output->status != 0) throw std::runtime_error(output->err);
  return output->out;
}

std::string SigningKey::ClearSign(std::string_view text) const {
  return Gpg({"--local-user", "archive@debian.example", "--clearsign"}, text);
}

std::string SigningKey::ClearSignWithStranger(std::string_view text) const {
  Gpg({"--quick-generate-key", "stranger@debian.example", "ed25519", "sign", "never"});
  return Gpg({"--local-user", "stranger@debian.example", "--local-user", "archive@debian.example",
              "--clearsign"},
             text);
}

std::string MakeDeb(const std::vector<Member>& files) {
  return MakeDeb(DebianPackage{.files = files});
}

std::string MakeDeb(const DebianPackage& package) {
  if (!package.archive.empty()) return package.archive;
  std::vector<Member> control = {{"./postinst", "#!/bin/sh\nexit 1\n", 0755}};
  if (package.scripts) {
    control = *package.scripts;
    control.push_back({"./control", fmt::format("Package: {}\nVersion: {}\nArchitecture: amd64\n{}"
                                                "Maintainer: Fixtures <fixtures@debian.example>\n"
                                                "Description: a stand-in\n",
                                                package.name, package.version, package.fields)});
  }
  return MakeArchive({{"debian-binary", "2.0\n"},
                      {"control.tar.gz", Gzip(MakeArchive(control))},
                      {"data.tar.xz", Xz(MakeArchive(package.files, Format::kGnuTar))}},
                     Format::kAr);
}

const SigningKey& DebianMirror::Key() {
  static const SigningKey key;
  return key;
}

DebianMirror::DebianMirror() : suite_{.packages = StandIns()} {
  Publish();
}

std::string DebianMirror::PolicyToml() const {
  return fmt::format("[debian]\nmirror = \"{}debian/\"\nkeyring = \"{}\"\n", server_.url(),
                     Key().keyring().string());
}

std::string DebianMirror::PathOf(const std::string& name) const {
  return fmt::format("/{}/{}", suite_.root, FilenameOf(suite_.packages.at(name)));
}

void DebianMirror::Publish(const DebianSuite& suite, const SigningKey& key) {
  std::vector<std::string>& served = served_by_root_[suite.root];
  for (const std::string& path : std::exchange(served, {})) {
    server_.Handle(path, [](const Request&) { return Response{.status = 404}; });
  }
  const auto serve = [&](const std::string& path, std::string body) {
    served.push_back(fmt::format("/{}/{}", suite.root, path));
    server_.Serve(served.back(), std::move(body));
  };

  std::string list;
  for (const auto& [name, package] : suite.packages) {
    const std::string deb = MakeDeb(package);
    list += fmt::format("Package: {}\nVersion: {}\n{}Filename: {}\nSize: {}\nSHA256: {}\n\n",
                        package.name, package.version, package.fields, FilenameOf(package),
                        deb.size(), Digest::Of(deb).Hex());
    serve(FilenameOf(package), deb);
  }
  const std::string packed = Xz(list);
  constexpr std::string_view kList = "main/binary-amd64/Packages.xz";
  serve(fmt::format("dists/{}/{}", suite.codename, kList), packed);
  serve(fmt::format("dists/{}/InRelease", suite.codename),
        key.ClearSign(fmt::format("Codename: {}\nDate: {}\n{}SHA256:\n {} {} {}\n", suite.codename,
                                  MailDate(suite.date), suite.fields, Digest::Of(packed).Hex(),
                                  packed.size(), kList)));
}

}  // namespace tidegate::test
