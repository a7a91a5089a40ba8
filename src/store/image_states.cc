#include "store/image_states.h"

#include <fcntl.h>

#include <map>

#include "core/text.h"
#include "store/database.h"
#include "store/packed_text.h"

namespace tidegate {
namespace {

Result<std::vector<ImageState>> SelectStates(Database& ledger, std::string_view clause,
                                             const SqlParameters& parameters) {
  std::vector<ImageState> states;
  for (const Row& row : TRY(ledger.Query(
           fmt::format("SELECT image, used_at, evicted_at, promoted, obstacle, recipe_owner, "
                       "builder_version, script_results FROM image_states {}",
                       clause),
           parameters))) {
    const Digest digest = TRY(Digest::Parse(row.Text(0)));
    const std::vector<std::string_view> results = Words(row.Text(7));
    states.push_back({digest,
                      row.Integer(1),
                      row.Integer(2),
                      row.Integer(3) != 0,
                      {row.Text(4), row.Text(5), row.Text(6), {results.begin(), results.end()}}});
  }
  return states;
}

/// One byte of the blobs' folder stands for each image. A lock on it needs no file, which a kill
/// would leave behind.
struct flock ByteOf(const Digest& image, short type) {
  constexpr std::size_t kDigits = 15;
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = static_cast<off_t>(ParseUnsigned(image.Hex().substr(0, kDigits), 16).value_or(0));
  range.l_len = 1;
  return range;
}

}  // namespace

Result<std::vector<ImageState>> ImageStates::List() const {
  std::vector<ImageState> states = TRY(SelectStates(ledger_, "ORDER BY used_at, image", {}));
  std::map<std::string, ImageState*> by_digest;
  for (ImageState& state : states) by_digest[state.digest.ToString()] = &state;
  for (const Row& row : TRY(ledger_.Query("SELECT image, name FROM tags ORDER BY name"))) {
    if (const auto found = by_digest.find(row.Text(0)); found != by_digest.end())
      found->second->tags.push_back(row.Text(1));
  }
  for (const Row& row : TRY(ledger_.Query("SELECT image, blob FROM image_blobs"))) {
    if (const auto found = by_digest.find(row.Text(0)); found != by_digest.end())
      found->second->blobs.emplace_back(Cut(row.Text(1), ":").second);
  }
  return states;
}

Result<std::optional<ImageState>> ImageStates::FindEvicted(const Digest& image) const {
  std::vector<ImageState> states =
      TRY(SelectStates(ledger_, "WHERE image = ? AND evicted_at != 0", {image.ToString()}));
  if (states.empty()) return std::nullopt;
  return std::move(states.front());
}

Result<std::set<Digest>> ImageStates::Evicted() const {
  std::set<Digest> images;
  for (const Row& row : TRY(ledger_.Query("SELECT image FROM image_states WHERE evicted_at != 0")))
    images.insert(TRY(Digest::Parse(row.Text(0))));
  return images;
}

Status ImageStates::NoteUse(const Digest& image) const {
  const std::string name = image.ToString();
  const Timestamp now = Now();
  // Reading first spares most callers the wait for a turn to write.
  if (TRY(ledger_.Query("SELECT 1 FROM image_states WHERE image = ? AND used_at != ?", {name, now}))
          .empty()) {
    return Ok{};
  }
  return ledger_.Execute("UPDATE image_states SET used_at = ? WHERE image = ?", {now, name});
}

Status ImageStates::NotePromotion(const Digest& image) const {
  return ledger_.Transaction(Durability::kDurable, [&] {
    return ledger_.Execute("UPDATE image_states SET promoted = 1 WHERE image = ?",
                           {image.ToString()});
  });
}

Status ImageStates::Note(const Digest& image, const Repeatability& repeatability) const {
  return ledger_.Execute(
      "UPDATE image_states SET obstacle = ?, recipe_owner = ?, builder_version = ?, "
      "script_results = ? WHERE image = ?",
      {repeatability.obstacle, repeatability.owner, repeatability.builder_version,
       Join(repeatability.script_results, " "), image.ToString()});
}

Result<bool> ImageStates::Evict(const ImageState& image,
                                const std::vector<std::string>& layers) const {
  const std::string name = image.digest.ToString();
  bool is_evicted = false;
  // Durably, or after a power cut the ledger could name layers that are gone.
  TRY(ledger_.Transaction(Durability::kDurable, [&]() -> Status {
    is_evicted = !TRY(ledger_.Query("UPDATE image_states SET evicted_at = ? WHERE image = ? AND "
                                    "used_at = ? AND promoted = 0 AND image NOT IN (SELECT image "
                                    "FROM tags) RETURNING image",
                                    {Now(), name, image.used_at}))
                      .empty();
    if (!is_evicted) return Ok{};
    for (const std::string& layer : layers) {
      TRY(ledger_.Execute("DELETE FROM image_blobs WHERE image = ? AND blob = ?",
                          {name, "sha256:" + layer}));
    }
    // Or an unchanged project would be answered with it, if other images still hold its layers.
    return ledger_.Execute("DELETE FROM memos WHERE kind = 'whole-build' AND value LIKE ?",
                           {"%" + name + "%"});
  }));
  return is_evicted;
}

Status ImageStates::Pack(const Digest& image) const {
  const std::string name = image.ToString();
  // Each is replaced only if it is still the same, since a build may have come between.
  for (const Row& row :
       TRY(ledger_.Query("SELECT evidence FROM images WHERE digest = ?", {name}))) {
    TRY(ledger_.Execute("UPDATE images SET evidence = ? WHERE digest = ? AND evidence = ?",
                        {PackText(row.Text(0)), name, row.Text(0)}));
  }
  for (const Row& row : TRY(ledger_.Query("SELECT recipe FROM recipes WHERE image = ?", {name}))) {
    TRY(ledger_.Execute("UPDATE recipes SET recipe = ? WHERE image = ? AND recipe = ?",
                        {PackText(row.Text(0)), name, row.Text(0)}));
  }
  return Ok{};
}

Result<UniqueFd> OpenBlobFolder(const Store& store) {
  const Path path = store.blobs().directory();
  UniqueFd folder(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return Error::FromErrno("open " + path.string());
  return folder;
}

Result<UniqueFd> MarkRunning(const Store& store, const Digest& image) {
  UniqueFd folder = TRY(OpenBlobFolder(store));
  struct flock range = ByteOf(image, F_RDLCK);
  // Where the filesystem has no such locks, a run still keeps the files that it has open.
  fcntl(folder.get(), F_OFD_SETLK, &range);
  return folder;
}

bool IsRunning(const UniqueFd& folder, const Digest& image) {
  struct flock range = ByteOf(image, F_WRLCK);
  return fcntl(folder.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

}  // namespace tidegate
