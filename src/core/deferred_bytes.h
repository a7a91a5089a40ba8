#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "core/content.h"
#include "core/package_id.h"

namespace tidegate {

/// What an archive unpacks to. Its id stands for the bytes, so a tree that points into them can be
/// laid out and told from others while the archive stays shut. Thread-safe.
class DeferredBytes {
 public:
  using Unpack = std::function<Result<Content>()>;
  /// Parts that can be read without unpacking, by their offsets.
  using Excerpts = std::map<std::uint64_t, std::string>;

  /// `bytes`, which are at hand already, under `id`.
  static Content Named(std::string id, Content bytes);

  /// `unpack` is called at most once, and must give the bytes of that very id.
  DeferredBytes(std::string id, std::uint64_t size_bytes, std::optional<Release> release,
                Unpack unpack, Excerpts excerpts = {});

  const std::string& id() const { return id_; }
  std::uint64_t size() const { return size_bytes_; }
  /// Whose archive it is. Set unless the bytes were at hand from the start.
  const std::optional<Release>& release() const { return release_; }

  const Result<Content>& Get() const;
  Status ReadAt(std::uint64_t offset, std::span<char> buffer) const;

 private:
  std::string id_;
  std::uint64_t size_bytes_;
  std::optional<Release> release_;
  Unpack unpack_;
  Excerpts excerpts_;
  mutable std::once_flag unpacked_;
  mutable Result<Content> bytes_ = Content();
};

}  // namespace tidegate
