#include "sandbox/task_encoding.h"

#include <openssl/pem.h>

#include <algorithm>

#include "core/limits.h"
#include "core/text.h"
#include "sandbox/certificate.h"
#include "sandbox/served_files.h"

namespace tidegate {
namespace {

constexpr std::string_view kAuthorityPath = "/etc/sandbox-ca.pem";

struct AuthorityPem {
  std::string key;
  std::string certificate;
};

std::string TextOf(const tls::Buffer& buffer) {
  char* data = nullptr;
  const long size = BIO_ctrl(buffer.get(), BIO_CTRL_INFO, 0, static_cast<void*>(&data));
  return {data, static_cast<std::size_t>(size)};
}

Result<AuthorityPem> MakeAuthority() {
  tls::Identity authority{.key = tls::MakeKey()};
  authority.certificate = tls::StartCertificate("Sandbox authority", authority.key.get());
  const tls::Buffer key(BIO_new(BIO_s_mem()));
  const tls::Buffer certificate(BIO_new(BIO_s_mem()));
  if (!authority.certificate ||
      !tls::Sign(
          authority.certificate.get(),
          {{NID_basic_constraints, "critical,CA:TRUE"}, {NID_key_usage, "critical,keyCertSign"}},
          authority) ||
      PEM_write_bio_PrivateKey(key.get(), authority.key.get(), nullptr, nullptr, 0, nullptr,
                               nullptr) != 1 ||
      PEM_write_bio_X509(certificate.get(), authority.certificate.get()) != 1) {
    return Error(Code::kSystem, "OpenSSL cannot make a certificate for the sandbox");
  }
  return AuthorityPem{TextOf(key), TextOf(certificate)};
}

/// Leaves a variable alone that a step sets itself.
void AddVariable(wire::Task& task, std::string_view name, std::string_view value) {
  for (wire::Step& step : task.steps) {
    const auto has_name = [&](const std::string& old) { return Cut(old, "=").first == name; };
    if (std::ranges::none_of(step.environment, has_name)) {
      step.environment.push_back(fmt::format("{}={}", name, value));
    }
  }
}

Status AddObservation(wire::Task& sent, const Task& task, const std::vector<Decoy>& decoys) {
  const AuthorityPem authority = TRY(MakeAuthority());
  sent.observation = {.files = {{std::string(kAuthorityPath), authority.certificate},
                                {"/etc/resolv.conf", "nameserver 127.0.0.1\n"}},
                      .served = TRY(LayOutServedFiles(task.served)),
                      .authority = authority.key + authority.certificate};
  for (const char* name : {"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "PIP_CERT",
                           "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"}) {
    AddVariable(sent, name, kAuthorityPath);
  }
  for (const Decoy& decoy : decoys) {
    if (decoy.kind == Decoy::Kind::kVariable) {
      AddVariable(sent, decoy.name, decoy.content);
    } else {
      sent.observation.files.push_back({decoy.name, decoy.content, /*is_decoy=*/true});
    }
  }
  return Ok{};
}

wire::Limits LimitsForGuest(const TaskLimits& given) {
  const std::uint64_t memory_bytes = given.memory_mib * limits::kMiB;
  // Files count as memory. With half, too many of them are told apart from too large a heap.
  return {
      .memory_bytes = memory_bytes,
      .scratch_bytes = given.scratch_mib > 0 ? given.scratch_mib * limits::kMiB : memory_bytes / 2,
      .wall_seconds = static_cast<std::uint64_t>(given.timeout_seconds),
      .cpu_seconds = static_cast<std::uint64_t>(given.cpu_seconds),
      .processes = static_cast<std::uint64_t>(given.processes),
      .output_bytes = given.output_bytes};
}

}  // namespace

Result<std::string> EncodeForGuest(const Task& task, const std::vector<Decoy>& decoys,
                                   TerminalSize window) {
  wire::Task sent{.layer_count = task.layers.size(),
                  .limits = LimitsForGuest(task.limits),
                  .workdir = task.workdir,
                  .scope = {task.watched_folder, task.unwatched, task.only_paths},
                  .always_reports_changes = task.always_reports_changes,
                  .has_terminal = static_cast<bool>(task.terminal),
                  .window = {window.rows, window.columns},
                  .is_observed = task.is_observed};
  for (const TaskStep& step : task.steps) sent.steps.push_back({step.command, step.environment});
  if (task.is_observed) TRY(AddObservation(sent, task, decoys));
  std::string bytes = wire::EncodeTask(std::move(sent));
  if (bytes.size() > wire::kTaskBytes) {
    return Error(Code::kBadInput, "the commands and their environments are larger than {}",
                 HumanSize(wire::kTaskBytes));
  }
  return bytes;
}

}  // namespace tidegate
