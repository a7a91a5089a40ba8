#include "workflow/run/evidence.h"

#include <fcntl.h>

#include "core/atomic_file.h"
#include "core/version.h"
#include "gate/report_json.h"
#include "sandbox/gvisor/gvisor.h"

namespace tidegate {
namespace {

constexpr int kEvidenceFormat = 1;

std::string_view EndingName(TaskOutcome::Ending ending) {
  switch (ending) {
    case TaskOutcome::Ending::kTimedOut:
      return "timeout";
    case TaskOutcome::Ending::kOutOfMemory:
      return "memory";
    case TaskOutcome::Ending::kOutOfCpu:
      return "cpu-time";
    case TaskOutcome::Ending::kTooManyProcesses:
      return "processes";
    case TaskOutcome::Ending::kOutOfScratch:
      return "scratch";
    case TaskOutcome::Ending::kTooMuchOutput:
      return "output";
    default:
      return "exited";
  }
}

Json LimitsJson(const RunContract& contract) {
  const auto bound = [](auto limit) { return limit == 0 ? Json() : Json(limit); };
  const TaskLimits& limits = contract.limits;
  return Json::Object({{"timeout_seconds", bound(limits.timeout_seconds)},
                       {"cpu_seconds", bound(limits.cpu_seconds)},
                       {"cpus", limits.cpus},
                       {"memory_mib", limits.memory_mib},
                       {"processes", bound(limits.processes)},
                       {"scratch_mib", limits.scratch_mib},
                       {"output_bytes", bound(limits.output_bytes)},
                       {"export_bytes", contract.export_bytes}});
}

Json ContractJson(const RunRequest& request, const RunRecord& record) {
  if (!record.contract) return {};
  const RunContract& contract = *record.contract;
  Json exports = Json::Array();
  for (const std::string& path : contract.exports) exports.Push(path.empty() ? "." : path);
  Json left_out = Json::Array();
  for (const auto& [path, reason] : record.hidden)
    left_out.Push(Json::Object({{"path", path}, {"reason", NameOf(reason)}}));
  std::error_code ignored;
  const Path input = std::filesystem::weakly_canonical(record.input, ignored);
  return Json::Object(
      {{"isolation", request.isolation},
       {"accelerator", record.accelerator ? Json(NameOf(*record.accelerator)) : Json()},
       {"network", "none"},
       {"limits", LimitsJson(contract)},
       {"caveats", contract.uses_gvisor ? Json(GvisorCaveats()) : Json::Array()},
       {"variables", record.variable_names},
       {"terminal", static_cast<bool>(request.terminal)},
       {"input", record.input.empty() ? Json() : Json(input.string())},
       {"includes", request.includes},
       {"left_out", left_out},
       {"workdir", contract.workdir},
       {"exports", exports}});
}

Json ResultJson(const RunRecord& record, const Report* report) {
  std::string_view ending = "interrupted";
  if (report) ending = report->error() ? "failed" : "refused";
  if (record.outcome) ending = EndingName(record.outcome->ending);
  const bool has_exited = record.outcome && record.outcome->ending == TaskOutcome::Ending::kExited;
  return Json::Object({{"ending", ending},
                       {"exit_status", has_exited ? Json(record.outcome->exit_status) : Json()},
                       {"image_check_ms", record.image_check_ms},
                       {"sandbox_ms", record.sandbox_ms},
                       {"report", report ? ToJson(report->OnlyFindings()) : Json()}});
}

Json FileJson(const ExportedFile& file) {
  if (!file.digest) return Json::Object({{"path", file.path}, {"link", file.link_target}});
  return Json::Object({{"path", file.path},
                       {"digest", file.digest->ToString()},
                       {"size_bytes", file.size_bytes},
                       {"executable", file.executable}});
}

bool IsStream(const Path& path) {
  std::error_code ignored;
  const Path folder = std::filesystem::canonical(path.parent_path() / ".", ignored);
  // These hold links to descriptors, which may well be open on regular files.
  return folder == "/dev" || folder.string().starts_with("/proc/") ||
         std::filesystem::is_other(std::filesystem::symlink_status(path, ignored));
}

}  // namespace

Status CheckResultFile(const Path& path) {
  std::error_code ignored;
  if (!path.has_filename() || std::filesystem::is_directory(path, ignored)) {
    return Error(Code::kBadInput, "{} is a folder", path.string()).Hint("name a file");
  }
  const Path written = IsStream(path) ? path : path.parent_path() / ".";
  if (access(written.c_str(), W_OK) == 0) return Ok{};
  return Error::FromErrno("write " + path.string())
      .As(Code::kBadInput)
      .Hint("name a file in a folder that exists, and that you can write to");
}

Status WriteResultFile(const Path& path, std::string_view content) {
  if (!IsStream(path)) return ReplaceFile(path, content);
  const UniqueFd stream(open(path.c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC));
  if (!stream) return Error::FromErrno("open " + path.string());
  return WriteAll(stream.get(), content).While(path.string());
}

Status WriteEvidence(const RunRequest& request, const RunRecord& record, const Report* report) {
  if (request.evidence_file.empty()) return Ok{};
  TRY(CheckResultFile(request.evidence_file));
  // A stream cannot take back a first version.
  if (report == nullptr && IsStream(request.evidence_file)) return Ok{};
  Json exported = Json::Array();
  for (const ExportedFile& file : record.exported) exported.Push(FileJson(file));
  Json withheld = Json::Array();
  for (const auto& [path, reason] : record.withheld) {
    withheld.Push(Json::Object({{"path", path}, {"reason", reason}}));
  }
  const Json evidence =
      Json::Object({{"version", kEvidenceFormat},
                    {"tidegate", ProductVersion()},
                    {"started_at", FormatTimestamp(record.started_at)},
                    {"target", request.target},
                    {"image", record.image ? Json(record.image->ToString()) : Json()},
                    {"command", request.command},
                    {"contract", ContractJson(request, record)},
                    {"result", ResultJson(record, report)},
                    {"workspace", record.workspace ? ToJson(*record.workspace) : Json()},
                    {"exported", exported},
                    {"patch", record.patch ? FileJson(*record.patch) : Json()},
                    {"withheld", withheld}});
  return WriteResultFile(request.evidence_file, evidence.Pretty());
}

}  // namespace tidegate
