#include "store/image_index.h"

#include "core/text.h"
#include "store/database.h"
#include "store/image_states.h"
#include "store/packed_text.h"
#include "store/shared_blobs.h"

namespace tidegate {
namespace {

/// Shorter hex words, such as "db" or "cafe", are fair tags; a tag outranks a prefix.
constexpr std::size_t kShortestHexThatIsNoTag = 8;

bool IsHex(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

Result<std::vector<ImageRecord>> SelectImages(Database& ledger, std::string_view clause,
                                              const SqlParameters& parameters) {
  std::vector<ImageRecord> images;
  const std::string sql = fmt::format("SELECT digest, built_at, evidence FROM images {}", clause);
  for (const Row& row : TRY(ledger.Query(sql, parameters))) {
    const Digest digest = TRY(Digest::Parse(row.Text(0)));
    // Damaged evidence is for its reader to refuse, so that the image can still be removed.
    Result<std::string> evidence = UnpackText(row.Text(2));
    ImageRecord image{digest, row.Integer(1), evidence ? *std::move(evidence) : std::string()};
    for (const Row& tag :
         TRY(ledger.Query("SELECT name FROM tags WHERE image = ? ORDER BY name", {row.Text(0)}))) {
      image.tags.push_back(tag.Text(0));
    }
    images.push_back(std::move(image));
  }
  return images;
}

}  // namespace

Status CheckTagName(std::string_view name) {
  if (name.empty() || name.size() > 128 || !IsAlphanumeric(name.front()) ||
      !IsAlphanumericOr(name, "._-:/")) {
    return Error(Code::kBadInput, "'{:.200}' is not a valid tag", name)
        .Hint("start with a letter or digit, and use up to 128 of those and . _ - : /");
  }
  if (name.starts_with("sha256:") || (IsHex(name) && name.size() >= kShortestHexThatIsNoTag)) {
    return Error(Code::kBadInput, "the tag '{}' could be mistaken for a digest", name)
        .Hint("choose a name that is not all hex digits");
  }
  return Ok{};
}

Status ImageIndex::Add(const ImageRecord& image, const std::vector<Digest>& blobs) const {
  const std::string digest = image.digest.ToString();
  if (const SharedBlobs* shared = ledger_.shared_blobs()) {
    for (const Digest& blob : blobs) TRY(shared->Share(blob));
  }
  return ledger_.Transaction(Durability::kDurable, [&]() -> Status {
    TRY(
        ledger_.Execute("INSERT INTO images VALUES (?, ?, ?) ON CONFLICT (digest) DO UPDATE "
                        "SET built_at = excluded.built_at, evidence = excluded.evidence",
                        {digest, image.built_at, image.evidence}));
    TRY(ledger_.Execute(
        "INSERT INTO image_states (image, used_at) VALUES (?, ?) ON CONFLICT (image) DO UPDATE "
        "SET used_at = excluded.used_at",
        {digest, Now()}));
    if (!blobs.empty())
      TRY(ledger_.Execute("UPDATE image_states SET evicted_at = 0 WHERE image = ?", {digest}));
    for (const Digest& blob : blobs) {
      TRY(ledger_.Execute("INSERT INTO image_blobs VALUES (?, ?) ON CONFLICT DO NOTHING",
                          {digest, blob.ToString()}));
    }
    for (const std::string& tag : image.tags) {
      TRY(ledger_.Execute(
          "INSERT INTO tags VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET image = excluded.image",
          {tag, digest}));
    }
    return Ok{};
  });
}

Result<ImageRecord> ImageIndex::Find(std::string_view reference) const {
  std::vector<ImageRecord> images = TRY(
      SelectImages(ledger_, "WHERE digest = (SELECT image FROM tags WHERE name = ?)", {reference}));
  std::string_view hex = reference;
  Consume(hex, "sha256:");
  if (images.empty() && IsHex(hex)) {
    images = TRY(SelectImages(ledger_, "WHERE digest LIKE ?", {fmt::format("sha256:{}%", hex)}));
  }
  if (images.empty()) {
    return Error(Code::kBadInput, "no image '{:.200}' was built in this home", reference)
        .Hint("`tidegate image ls` lists the images; `tidegate build` makes one");
  }
  if (images.size() > 1) {
    return Error(Code::kBadInput, "'{}' begins the digests of {} images", reference, images.size())
        .Hint("give more of the digest");
  }
  // Whoever names an image is using it. On a full disk it must still be found.
  std::ignore = ImageStates(ledger_).NoteUse(images.front().digest);
  return std::move(images.front());
}

Result<std::vector<ImageRecord>> ImageIndex::List() const {
  return SelectImages(ledger_, "ORDER BY built_at DESC, digest", {});
}

Status ImageIndex::Remove(const Digest& image) const {
  return ledger_.Transaction(Durability::kDurable, [&] {
    return ledger_.Execute("DELETE FROM images WHERE digest = ?", {image.ToString()});
  });
}

Status ImageIndex::RemoveTag(std::string_view name) const {
  return ledger_.Transaction(Durability::kDurable, [&] {
    return ledger_.Execute("DELETE FROM tags WHERE name = ?", {name});
  });
}

Result<std::vector<std::string>> ImageIndex::Blobs() const {
  std::vector<std::string> blobs;
  for (const Row& row : TRY(ledger_.Query("SELECT DISTINCT blob FROM image_blobs"))) {
    blobs.push_back(TRY(Digest::Parse(row.Text(0))).Hex());
  }
  return blobs;
}

}  // namespace tidegate
