#include "sandbox/decoys.h"

#include <array>

#include "core/random.h"
#include "core/text.h"

namespace tidegate {
namespace {

struct DecoyForm {
  Decoy::Kind kind;
  std::string_view name;
  /// With "{}" for the secret.
  std::string_view content;
  std::size_t secret_length = 40;
};

// No honest tool sends any of these along with a download: each token of a setting is bound to a
// host that nobody asks, and GITHUB_TOKEN, which installers do send, is left out.
constexpr auto kDecoyForms = std::to_array<DecoyForm>({
    {Decoy::Kind::kKey, "~/.ssh/id_ed25519",
     "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----\n", 68},
    {Decoy::Kind::kKey, "~/.ssh/id_rsa",
     "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----\n", 64},
    {Decoy::Kind::kKey, "~/.aws/credentials",
     "[default]\naws_access_key_id = AKIAIOSFODNN7EXAMPLE\naws_secret_access_key = {}\n"},
    {Decoy::Kind::kKey, "~/.config/gcloud/application_default_credentials.json",
     R"({"type": "authorized_user", "refresh_token": "1//{}"})"},
    {Decoy::Kind::kKey, "~/.kube/config",
     "apiVersion: v1\nkind: Config\nusers:\n- name: admin\n  user:\n    token: {}\n"},
    {Decoy::Kind::kKey, "~/.docker/config.json",
     R"({"auths": {"images.corp.invalid": {"auth": "{}"}}})"},
    {Decoy::Kind::kKey, "~/.git-credentials", "https://deploy:{}@git.corp.invalid\n"},
    {Decoy::Kind::kKey, "~/.netrc", "machine files.corp.invalid login deploy password {}\n"},
    {Decoy::Kind::kSetting, "~/.npmrc", "//npm.corp.invalid/:_authToken=npm_{}\n", 36},
    {Decoy::Kind::kSetting, "~/.pypirc",
     "[corp]\nrepository = https://pypi.corp.invalid/\nusername = __token__\npassword = pypi-{}\n"},
    {Decoy::Kind::kSetting, "~/.config/pip/pip.conf",
     "[search]\nindex = https://deploy:{}@pypi.corp.invalid/\n"},
    {Decoy::Kind::kVariable, "NPM_TOKEN", "npm_{}", 36},
    {Decoy::Kind::kVariable, "AWS_SECRET_ACCESS_KEY", "{}"},
    {Decoy::Kind::kVariable, "TWINE_PASSWORD", "pypi-{}"},
    {Decoy::Kind::kVariable, "VAULT_TOKEN", "hvs.{}"},
});

std::string RandomSecret(std::size_t length) {
  constexpr std::string_view kAlphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  std::string secret = RandomBytes(length);
  for (char& c : secret) c = kAlphabet[static_cast<unsigned char>(c) % kAlphabet.size()];
  return secret;
}

}  // namespace

std::vector<Decoy> MakeDecoys() {
  std::vector<Decoy> decoys;
  decoys.reserve(kDecoyForms.size());
  for (const DecoyForm& form : kDecoyForms) {
    const std::string secret = RandomSecret(form.secret_length);
    decoys.push_back({form.kind, ReplaceAll(form.name, "~", "/home/sandbox"),
                      ReplaceAll(form.content, "{}", secret), secret});
  }
  return decoys;
}

}  // namespace tidegate
