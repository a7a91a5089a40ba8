#include "verifier/archive_index.h"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <memory>
#include <utility>

#include "core/limits.h"
#include "core/text.h"
#include "core/unicode.h"

// The files are one string, since there are many: for each, "OFFSET SIZE FLAGS PATH_BYTES PATH".
// One that is no part of the bytes, such as a rewritten script, has the offset -1 and is under
// "own".

namespace tidegate {
namespace {

Error DamagedIndex() {
  return {Code::kIntegrity, "the stored index of its archive is damaged"};
}

Result<std::int64_t> TakeNumber(std::string_view& text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end == text.end()) return DamagedIndex();
  text = {end + 1, text.end()};
  return number;
}

Result<std::string> DecodedBytes(JsonView base64) {
  std::optional<std::string> bytes = FromBase64(base64.String().value_or("?"));
  if (!bytes) return DamagedIndex();
  return *std::move(bytes);
}

}  // namespace

Result<ArchiveIndex> ArchiveIndex::FromJson(JsonView json, const Release& release,
                                            DeferredBytes::Unpack unpack) {
  DeferredBytes::Excerpts excerpts;
  for (const JsonView excerpt : json["excerpts"].Items())
    excerpts[excerpt["offset"].Integer().value_or(0)] = TRY(DecodedBytes(excerpt["bytes"]));
  ArchiveIndex index{Content(
      std::make_shared<const DeferredBytes>(json["id"].Text(), json["size"].Integer().value_or(0),
                                            release, std::move(unpack), std::move(excerpts)))};
  for (std::string_view rest = json["files"].String().value_or(""); !rest.empty();) {
    const std::int64_t offset = TRY(TakeNumber(rest));
    const std::uint64_t size_bytes = TRY(TakeNumber(rest));
    File file{.flags = TRY(TakeNumber(rest))};
    const std::uint64_t path_bytes = TRY(TakeNumber(rest));
    if (path_bytes > rest.size()) return DamagedIndex();
    file.path = rest.substr(0, path_bytes);
    rest.remove_prefix(path_bytes);
    if (offset < 0) {
      file.content = Content(TRY(DecodedBytes(json["own"][std::to_string(index.files.size())])));
    } else if (size_bytes <= index.bytes.size() && offset + size_bytes <= index.bytes.size()) {
      file.content = index.bytes.Slice(offset, size_bytes);
    } else {
      return DamagedIndex();
    }
    index.files.push_back(std::move(file));
  }
  return index;
}

Result<std::optional<Json>> ArchiveIndex::ToJson(const std::vector<Content>& excerpts,
                                                 Json notes) const {
  std::uint64_t spare_bytes = limits::kMiB;
  std::string table;
  Json own = Json::Object();
  for (std::size_t i = 0; i < files.size(); ++i) {
    const auto& [path, content, flags] = files[i];
    const bool is_part = content.deferred() == bytes.deferred();
    if (!is_part) {
      if (content.size() > spare_bytes) return std::nullopt;
      spare_bytes -= content.size();
      own.Add(std::to_string(i), ToBase64(TRY(content.ReadAll())));
    }
    fmt::format_to(std::back_inserter(table), "{} {} {} {} {}",
                   is_part ? static_cast<std::int64_t>(content.offset()) : -1, content.size(),
                   flags, path.size(), path);
  }
  if (bytes.deferred() == nullptr || !IsUtf8(table)) return std::nullopt;
  Json kept = Json::Array();
  for (const Content& excerpt : excerpts) {
    if (excerpt.deferred() != bytes.deferred() || excerpt.size() > spare_bytes) continue;
    spare_bytes -= excerpt.size();
    kept.Push(
        Json::Object({{"offset", excerpt.offset()}, {"bytes", ToBase64(TRY(excerpt.ReadAll()))}}));
  }
  Json json = Json::Object({{"id", bytes.deferred()->id()}, {"size", bytes.size()}});
  json.Add("files", table).Add("own", std::move(own)).Add("excerpts", std::move(kept));
  return std::move(json.Add("notes", std::move(notes)));
}

}  // namespace tidegate
