#include "ecosystems/pypi/first_use.h"

#include "core/limits.h"

namespace tidegate::pypi {
namespace {

constexpr std::string_view kFirstUse = "this home's first download";

/// Two indexes may have different builds under one name.
Result<std::string> FirstUseKey(const Context& context, const PackageId& package,
                                const IndexFile& file) {
  const Url index = TRY(context.RegistryUrlOf(package));
  return RegistryFingerprint(index.secret_text()) + " " + file.filename;
}

}  // namespace

Result<std::optional<Pin>> RecallFirstUse(const Context& context, const PackageId& package,
                                          const IndexFile& file) {
  const std::string key = TRY(FirstUseKey(context, package, file));
  const std::optional<Memo> memo = TRY(context.store.memos().Find(MemoKind::kFirstHash, key));
  const std::optional<Integrity> hash = Integrity::Parse(memo ? memo->value : "");
  if (!hash) return std::nullopt;
  return Pin{kFirstUse, *hash};
}

Result<Pin> PinOnFirstUse(Context& context, const ReadableRelease& release, const IndexFile& file) {
  const PackageId& package = release.release().package;
  if (std::optional<Pin> known = TRY(RecallFirstUse(context, package, file)))
    return *std::move(known);
  const Upstream index = TRY(context.UpstreamFor(release));
  const auto download = [&](const VerifiedFile::OpenSink& open_sink) -> Status {
    TRY(context.http.Get(
        index, {.url = file.url, .max_bytes = limits::kWheelBytes, .open_sink = open_sink}));
    return Ok{};
  };
  const VerifiedFile fetched =
      TRY(VerifiedFile::FetchUnpinned(context.store.archives(), context.store.staging(), download)
              .While(file.filename));
  Pin pin{kFirstUse, Integrity(fetched.hash())};
  const std::string key = TRY(FirstUseKey(context, package, file));
  TRY(context.store.memos().Save(MemoKind::kFirstHash, key, {pin.integrity.ToString(), {}, Now()}));
  return pin;
}

}  // namespace tidegate::pypi
