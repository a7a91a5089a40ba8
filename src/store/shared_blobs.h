#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "store/store.h"

namespace tidegate {

/// A place for blobs that every machine of a fleet can reach. Nothing that it sends is trusted.
class BlobRemote {
 public:
  virtual ~BlobRemote() = default;
  virtual std::string Name() const = 0;
  virtual Result<bool> Has(const Blob& blob) = 0;
  /// Calls `open_sink` before each attempt.
  virtual Status Get(const Blob& blob, const std::function<Result<Sink>()>& open_sink) = 0;
  /// Uploads it if need be, and has it kept until Release().
  virtual Status Put(const Blob& blob, const Content& content) = 0;
  virtual Status Release(const Blob& blob) = 0;
};

/// Makes a home's blobs a cache of a fleet's. The ledger lists what the remote holds, and a blob is
/// fetched only by a digest and a size from that list. Thread-safe.
class SharedBlobs {
 public:
  /// `store`'s ledger must outlive it, and its blobs must not be shared yet.
  SharedBlobs(const Store& store, std::unique_ptr<BlobRemote> remote)
      : ledger_(store.ledger()),
        own_(store.blobs()),
        staging_(store.staging()),
        remote_(std::move(remote)) {}

  /// Brings a blob into the home, unless it is there. Fails with Code::kNotFound if the fleet does
  /// not have it either, and with Code::kIntegrity if other bytes arrive.
  Status Fetch(const Digest& digest) const;
  /// Makes sure that the remote has it. Comes before any row that names it.
  Status Share(const Digest& digest) const;
  /// Lets go of all but `kept`, in hex, and those that somebody has shared in the last day.
  Status ReleaseAllBut(const std::set<std::string>& kept) const;

 private:
  Result<std::optional<Blob>> Listed(const Digest& digest) const;
  Status Download(const Blob& blob) const;

  Database& ledger_;
  BlobStore own_;
  Path staging_;
  std::unique_ptr<BlobRemote> remote_;
};

}  // namespace tidegate
