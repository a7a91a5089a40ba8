#include "api/mirror/answers.h"

#include <fcntl.h>
#include <libdeflate.h>

#include "api/builds/load_queue.h"
#include "api/mirror/refusal.h"
#include "core/text.h"
#include "workflow/loading.h"

namespace tidegate::api {
namespace {

struct MadeAnswer {
  /// Nothing for a refusal.
  std::optional<Served> served;
  SharedBytes gzipped;
  std::string etag;

  MirrorRefusal refusal;
  /// Set in place of both if this has yet to be loaded.
  std::optional<Candidate> awaited;
};

struct MirrorState {
  MirrorState() : answers(128 * limits::kMiB), archives(256 * limits::kMiB) {}

  MemoryCache<MadeAnswer> answers;
  CheckedArchives archives;
  Traffic traffic;
};

/// Empty if it would not be smaller.
SharedBytes Gzipped(std::string_view text) {
  constexpr int kLevel = 5;
  const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      libdeflate_alloc_compressor(kLevel), libdeflate_free_compressor);
  if (!compressor) return {};
  std::string bytes(text.size(), '\0');
  bytes.resize(libdeflate_gzip_compress(compressor.get(), text.data(), text.size(), bytes.data(),
                                        bytes.size()));
  bytes.shrink_to_fit();
  return SharedBytes(std::move(bytes));
}

bool AcceptsGzip(const Request& request) {
  for (const std::string_view coding : Words(request.Header("accept-encoding"), ",")) {
    const auto [name, weight] = Cut(coding, ";");
    if (Trim(name) == "gzip")
      return weight.empty() || weight.find_first_of("123456789") != std::string_view::npos;
  }
  return false;
}

Keepable<MadeAnswer> MakeAnswer(Service& service, const Snapshot& snapshot, const Request& request,
                                Question question, const Serve& serving) {
  auto& state = service.Shared<MirrorState>();
  MirrorRequest asking(*snapshot.context, state.traffic);
  MadeAnswer answer{.served = serving(asking, state.archives)};
  if (asking.awaited) {
    // The load is another process's, which goes by what reading found.
    const Status saved = asking.context.facts.Save();
    if (saved) return {{.awaited = std::move(asking.awaited)}};
    asking.report.Fail(saved.error());
  }
  if (!answer.served || question.kind == Question::Kind::kFile || asking.report.HasObserved()) {
    service.Record(snapshot, request.caller, "mirror", asking.report);
  }
  if (!answer.served || Blocks(asking.report.verdict())) {
    return {{.refusal = MirrorRefusal::Of(asking)}};
  }
  if (question.kind == Question::Kind::kListing) {
    const std::string_view text = answer.served->payload.bytes.view();
    answer.gzipped = Gzipped(text);
    // Weak, because both encodings carry it.
    answer.etag = fmt::format("W/\"{:.32}\"", Digest::Of(text).Hex());
  }
  const std::uint64_t weight_bytes = answer.served->payload.Weight() + answer.gzipped.view().size();
  return {std::move(answer), weight_bytes, snapshot.context->policy.ListingMaxAgeSeconds()};
}

Result<Response> Deliver(const MadeAnswer& answer, const Served& served, const Request& request) {
  // No cache on the way may answer for the gate.
  Response response{.content_type = std::string(served.content_type),
                    .body = served.payload.bytes,
                    .headers = {{"Cache-Control", "private, no-cache"}}};
  if (served.payload.file) {
    UniqueFd copy(fcntl(served.payload.file->get(), F_DUPFD_CLOEXEC, 0));
    if (!copy) return Error::FromErrno("open an archive");
    response.body = FileBody{std::move(copy), served.payload.size_bytes};
  }
  if (answer.etag.empty()) return response;
  response.headers.emplace_back("ETag", answer.etag);
  response.headers.emplace_back("Vary", "Accept, Accept-Encoding, User-Agent");
  if (!answer.gzipped.view().empty() && AcceptsGzip(request)) {
    response.body = answer.gzipped;
    response.headers.emplace_back("Content-Encoding", "gzip");
  }
  // The server leaves out the body of a 304, and gives its length.
  if (Contains(request.Header("if-none-match"), std::string_view(answer.etag).substr(2))) {
    response.status = 304;
  }
  return response;
}

/// For a request whose archive is not loaded yet, and is never served so.
Response AskAgain(const Request& request, Patience patience, const Release& release,
                  const Status& loaded, bool has_waited) {
  const std::uint64_t waits = ParseUnsigned(request.Query("waits")).value_or(0);
  if (has_waited && waits < patience.redirects) {
    return {.status = 307,
            .headers = {
                {"Location", fmt::format("{}{}?waits={}", request.origin, request.path, waits + 1)},
                {"Cache-Control", "no-store"}}};
  }
  const Error why = loaded ? StillLoading() : loaded.error();
  Response response = MirrorProblem(
      503, SafeLine(fmt::format("tidegate could not check {} (could-not-check): {}. Next: {}",
                                Subject(release).ToString(), why.message(), why.hint())));
  response.headers.emplace_back("Retry-After", "20");
  return response;
}

}  // namespace

Served Served::Text(std::string_view content_type, std::string text) {
  const std::uint64_t size_bytes = text.size();
  return {content_type, {.bytes = SharedBytes(std::move(text)), .size_bytes = size_bytes}};
}

Result<Response> AnswerFromMirror(Service& service, const Request& request, Question question,
                                  const Serve& serving) {
  auto& state = service.Shared<MirrorState>();
  const auto deadline = LoadQueue::Clock::now() + question.patience.for_an_answer;
  const auto find_answer = [&] {
    const Snapshot snapshot = service.Current();
    const bool is_listing = question.kind == Question::Kind::kListing;
    return state.answers.Get(
        fmt::format("{} {} {} {}", snapshot.generation, question.form,
                    is_listing ? request.origin : request.caller.name, request.path),
        [&] { return MakeAnswer(service, snapshot, request, question, serving); });
  };
  std::shared_ptr<const MadeAnswer> answer = find_answer();
  if (answer->awaited) {
    const Status loaded = LoadQueue::Of(service).Await({*answer->awaited}, deadline);
    // Even if the job goes on, it may be done with this one.
    answer = find_answer();
    if (answer->awaited) {
      return AskAgain(request, question.patience, answer->awaited->release, loaded,
                      LoadQueue::Clock::now() >= deadline);
    }
  }
  if (const auto& [status, reason] = answer->refusal; !answer->served) {
    return status == 403 ? question.refuse(request, reason, question.kind)
                         : MirrorProblem(status, reason);
  }
  state.traffic.NoteServed();
  return Deliver(*answer, *answer->served, request);
}

std::optional<PackageId> NamedPackage(MirrorRequest& asking, Ecosystem ecosystem,
                                      std::string_view name) {
  const std::string shown(name.substr(0, limits::kFileNameBytes));
  Judged<PackageId> package = asking.context.admission.ParseName(ecosystem, shown);
  if (!package) asking.report.Add({ecosystem, shown}, package.findings);
  return std::move(package.value);
}

}  // namespace tidegate::api
