#include "api/mirror/answers.h"

#include <fcntl.h>
#include <libdeflate.h>

#include "api/mirror/refusal.h"
#include "core/text.h"

namespace tidegate::api {
namespace {

struct MadeAnswer {
  /// Nothing for a refusal.
  std::optional<Offered> offered;
  SharedBytes gzipped;
  std::string etag;

  MirrorRefusal refusal;
};

struct MirrorState {
  MirrorState() : answers(128 * limits::kMiB), archives(256 * limits::kMiB) {}

  mirror::MemoryCache<MadeAnswer> answers;
  mirror::CheckedArchives archives;
  mirror::Traffic traffic;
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

mirror::Keepable<MadeAnswer> MakeAnswer(Service& service, const Snapshot& snapshot,
                                        const Request& request, Question question,
                                        const Offerer& offer) {
  auto& state = service.Shared<MirrorState>();
  mirror::Inquiry inquiry(*snapshot.context, state.traffic);
  MadeAnswer answer{.offered = offer(inquiry, state.archives)};
  if (!answer.offered || question.kind == Question::Kind::kFile || inquiry.report.HasObserved()) {
    service.Record(snapshot, request.caller, "mirror", inquiry.report);
  }
  if (!answer.offered || Blocks(inquiry.report.verdict())) {
    return {{.refusal = MirrorRefusal::Of(inquiry)}};
  }
  if (question.kind == Question::Kind::kListing) {
    const std::string_view text = answer.offered->payload.bytes.view();
    answer.gzipped = Gzipped(text);
    // Weak, because both encodings carry it.
    answer.etag = fmt::format("W/\"{:.32}\"", Digest::Of(text).Hex());
  }
  const std::uint64_t weight_bytes =
      answer.offered->payload.Weight() + answer.gzipped.view().size();
  return {std::move(answer), weight_bytes, snapshot.context->policy.ListingMaxAgeSeconds()};
}

Result<Response> Deliver(const MadeAnswer& answer, const Offered& offered, const Request& request) {
  // No cache on the way may answer for the gate.
  Response response{.content_type = std::string(offered.content_type),
                    .body = offered.payload.bytes,
                    .headers = {{"Cache-Control", "private, no-cache"}}};
  if (offered.payload.file) {
    UniqueFd copy(fcntl(offered.payload.file->get(), F_DUPFD_CLOEXEC, 0));
    if (!copy) return Error::FromErrno("open an archive");
    response.body = FileBody{std::move(copy), offered.payload.size_bytes};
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

}  // namespace

Offered Offered::Text(std::string_view content_type, std::string text) {
  const std::uint64_t size_bytes = text.size();
  return {content_type, {.bytes = SharedBytes(std::move(text)), .size_bytes = size_bytes}};
}

Result<Response> AnswerFromMirror(Service& service, const Request& request, Question question,
                                  const Offerer& offer) {
  auto& state = service.Shared<MirrorState>();
  const Snapshot snapshot = service.Current();
  const bool is_listing = question.kind == Question::Kind::kListing;
  const std::shared_ptr<const MadeAnswer> answer = state.answers.Get(
      fmt::format("{} {} {} {}", snapshot.generation, question.form,
                  is_listing ? request.origin : request.caller.name, request.path),
      [&] { return MakeAnswer(service, snapshot, request, question, offer); });
  if (!answer->offered) return answer->refusal.For(request, question.ecosystem, is_listing);
  state.traffic.NoteServed();
  return Deliver(*answer, *answer->offered, request);
}

std::optional<PackageId> NamedPackage(mirror::Inquiry& inquiry, Ecosystem ecosystem,
                                      std::string_view name) {
  if (Result<PackageId> package = PackageId::Parse(ecosystem, name)) return *std::move(package);
  const std::string shown(name.substr(0, limits::kFileNameBytes));
  inquiry.Add({ecosystem, shown}, inquiry.context.gate.JudgeInvalidName(ecosystem, shown));
  return std::nullopt;
}

}  // namespace tidegate::api
