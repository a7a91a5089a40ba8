#include "workflow/retention/budget.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <span>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/limits.h"
#include "core/text.h"
#include "store/database.h"
#include "store/home_folder.h"
#include "store/shared_blobs.h"
#include "workflow/retention/space.h"

namespace tidegate {
namespace {

/// What the last walk of the home found. The filesystem's free space then tells, in one call, by
/// how much the home can have grown, whichever process wrote to it.
struct Measurement {
  static Path FileIn(const Store& store) { return store.home() / "tidegate-size.json"; }

  static Measurement Last(const Store& store) {
    const Result<std::string> text = ReadFile(FileIn(store), limits::kMiB);
    const Result<JsonDocument> json = JsonDocument::Parse(text ? *text : "");
    if (!json) return {};
    const auto number = [&](const char* key) { return (*json)[key].Integer().value_or(0); };
    return {number("at"), number("size_bytes"), number("free_bytes"), (*json)["settings"].Text(),
            (*json)["has_warned"].IsTrue()};
  }

  Status Save(const Store& store) const {
    const Json json = Json::Object({{"at", at},
                                    {"size_bytes", size_bytes},
                                    {"free_bytes", free_bytes},
                                    {"settings", settings},
                                    {"has_warned", has_warned}});
    AtomicFile file = TRY(AtomicFile::Create(store.staging()));
    fchmod(file.fd(), 0600);
    TRY(file.Write(json.Compact()));
    return file.Commit(FileIn(store), Durability::kCache);
  }

  Timestamp at = 0;
  std::int64_t size_bytes = 0;
  std::int64_t free_bytes = 0;
  std::string settings;
  bool has_warned = false;
};

std::int64_t FreeBytesAround(const Store& store) {
  struct statvfs status{};
  if (statvfs(store.home().c_str(), &status) != 0) return 0;
  return static_cast<std::int64_t>(status.f_bfree * status.f_frsize);
}

std::string Spelt(const HomeSettings& settings) {
  return fmt::format("{} {} {}", settings.max_size_mib, settings.keep_minutes,
                     settings.evict_irreplaceable);
}

std::int64_t BudgetBytesOf(const HomeSettings& settings) {
  return settings.max_size_mib * static_cast<std::int64_t>(limits::kMiB);
}

bool IsWalkDue(const Store& store, const HomeSettings& settings, const Measurement& last) {
  const std::int64_t budget_bytes = BudgetBytesOf(settings);
  const bool was_over = last.size_bytes > budget_bytes;
  // What others free on the same disk hides growth, and images stop being recent.
  const std::int64_t pause_seconds =
      was_over ? std::min(kSecondsPerHour, 60 * settings.keep_minutes) : kSecondsPerHour;
  const std::int64_t room_bytes = std::max(budget_bytes - last.size_bytes, budget_bytes / 50);
  return last.settings != Spelt(settings) || std::abs(Now() - last.at) >= pause_seconds ||
         std::abs(last.free_bytes - FreeBytesAround(store)) >= room_bytes;
}

/// The collector's lock, or nothing if it is held off.
UniqueFd TryToLockOutBuilds(const Store& store) {
  UniqueFd lock(open(store.staging().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) != 0) lock.Close();
  return lock;
}

std::span<const Eviction> EnoughToFree(const HomeSpace& space, std::uint64_t wanted_bytes) {
  std::size_t count = 0;
  for (std::uint64_t freed = 0; count < space.evictions.size() && freed < wanted_bytes; ++count)
    freed += space.evictions[count].size_bytes;
  return std::span(space.evictions).first(count);
}

bool IsCopyOfFleetImage(const Eviction& eviction) {
  return eviction.part == HomePart::kImages && !eviction.image;
}

/// A home's copy is only a cache once the registry is known to have the blob.
std::set<Path> CopiesInRegistry(const Store& store, std::span<const Eviction> evictions) {
  std::set<Path> copies;
  for (const Eviction& eviction : evictions) {
    if (store.shared_blobs() == nullptr || !IsCopyOfFleetImage(eviction)) continue;
    const Path& file = eviction.files.front();
    const Result<Digest> digest = Digest::Parse("sha256:" + file.filename().string());
    const Status shared = digest ? store.shared_blobs()->Share(*digest) : digest.error();
    // Each further request would only wait for its retries.
    if (shared.FailedWith(Code::kUnavailable)) break;
    if (shared) copies.insert(file);
  }
  return copies;
}

Status ForgetMissingLayers(const Store& store) {
  Database& ledger = *TRY(store.ledger().Unshared());
  std::set<std::string> stored;
  for (const Path& blob : TRY(ListOwnEntries(store.blobs().directory())))
    stored.insert("sha256:" + blob.filename().string());
  return ledger.Transaction(Durability::kCache, [&]() -> Status {
    for (const std::string_view kind : Words(kCacheMemoKinds)) {
      for (const Row& row : TRY(ledger.Query(
               "SELECT key, blob FROM memos WHERE kind = ? AND blob IS NOT NULL", {kind}))) {
        if (stored.contains(row.Text(1))) continue;
        TRY(ledger.Execute("DELETE FROM memos WHERE kind = ? AND key = ?", {kind, row.Text(0)}));
      }
    }
    return Ok{};
  });
}

/// The ledger lets go of a file before the file goes, so a kill leaves at worst an unused one.
Status CarryOut(const Store& store, const HomeSpace& space, std::span<const Eviction> evictions,
                const std::set<Path>& safe_copies, Trimmed& trimmed) {
  for (const Eviction& eviction : evictions) {
    if (IsCopyOfFleetImage(eviction) && !safe_copies.contains(eviction.files.front())) continue;
    if (eviction.image) {
      const ImageSpace& image = space.images[*eviction.image];
      // Later steps count on this one, so they must wait for another plan.
      if (!TRY(ImageStates(store.ledger()).Evict(image.state, image.layers))) break;
      if (image.state.evicted_at == 0) trimmed.evicted.push_back(image.state.digest);
    }
    if (eviction.memos) {
      Database& ledger = *TRY(store.ledger().Unshared());
      TRY(ledger.Execute("DELETE FROM memos WHERE kind = ? AND blob IS NULL AND saved_at <= ?",
                         {eviction.memos->kind, eviction.memos->saved_by}));
    }
    std::error_code left_for_next_time;
    for (const Path& file : eviction.files) std::filesystem::remove_all(file, left_for_next_time);
  }
  return Ok{};
}

std::string WhyOverBudget(const HomeSpace& space, std::int64_t size_bytes,
                          const HomeSettings& settings) {
  const auto irreplaceable = std::ranges::count_if(space.images, &ImageSpace::is_irreplaceable);
  return fmt::format(
      "The home takes {}, more than its budget of {}, and nothing else may go by itself{}. "
      "`tidegate image df` shows why. Remove images with `tidegate image rm` and "
      "`tidegate image gc`, or raise home.max_size_mib in the policy.",
      HumanSize(static_cast<std::uint64_t>(size_bytes)),
      HumanSize(static_cast<std::uint64_t>(BudgetBytesOf(settings))),
      irreplaceable == 0 ? ""
                         : fmt::format(": {} could not be built again",
                                       Count(static_cast<std::size_t>(irreplaceable), "image")));
}

}  // namespace

Result<Trimmed> KeepToBudget(const Context& context, Timestamp busy_since) {
  const Store& store = context.store;
  const HomeSettings settings = TRY(HomeSettings::Of(context.policy));
  Trimmed trimmed;
  if (settings.max_size_mib == 0 || context.http.offline()) return trimmed;
  if (IsRootInAnothersHome(store.home())) return trimmed;
  const Measurement last = Measurement::Last(store);
  if (!IsWalkDue(store, settings, last) || !TryToLockOutBuilds(store)) return trimmed;

  // Builds may start during the walk, which is the slow part.
  trimmed.has_measured = true;
  const std::vector<HomeFile> files = TRY(ListHomeFiles(store));
  const std::int64_t budget_bytes = BudgetBytesOf(settings);
  const auto size_bytes = static_cast<std::int64_t>(TotalSizeOf(files));
  Measurement now{Now(), size_bytes, FreeBytesAround(store), Spelt(settings)};
  if (size_bytes <= budget_bytes) {
    TRY(now.Save(store));
    return trimmed;
  }

  // A tenth more, so that the next build does not start it all again.
  const auto wanted_bytes = static_cast<std::uint64_t>(size_bytes - budget_bytes / 10 * 9);
  HomeSpace space = TRY(HomeSpace::Of(store, files, settings, busy_since));
  if (!space.evictions.empty()) {
    const std::set<Path> safe_copies = CopiesInRegistry(store, EnoughToFree(space, wanted_bytes));
    UniqueFd lock = TryToLockOutBuilds(store);
    if (!lock) return trimmed;
    space = TRY(HomeSpace::Of(store, files, settings, busy_since));
    TRY(CarryOut(store, space, EnoughToFree(space, wanted_bytes), safe_copies, trimmed));
    TRY(ForgetMissingLayers(store));
    lock.Close();
    for (const Digest& image : trimmed.evicted) TRY(ImageStates(store.ledger()).Pack(image));
    now.size_bytes = static_cast<std::int64_t>(TotalSizeOf(TRY(ListHomeFiles(store))));
    now.free_bytes = FreeBytesAround(store);
    trimmed.freed_bytes =
        static_cast<std::uint64_t>(std::max<std::int64_t>(0, size_bytes - now.size_bytes));
  }
  if (now.size_bytes > budget_bytes) {
    now.has_warned = last.has_warned && last.settings == now.settings;
    if (EnoughToFree(space, wanted_bytes).size() == space.evictions.size() && !now.has_warned) {
      trimmed.warning = WhyOverBudget(space, now.size_bytes, settings);
      now.has_warned = true;
    }
  }
  TRY(now.Save(store));
  return trimmed;
}

}  // namespace tidegate
