#pragma once

#include <cstdint>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "core/timestamp.h"

namespace tidegate {

/// A value, and on what terms it may be kept. By default it is not.
template <typename Value>
struct Keepable {
  Value value;
  std::uint64_t weight_bytes = 0;
  std::int64_t seconds = 0;
};

/// Keeps the most recently used values, up to a total weight. Threads that ask for a key while its
/// value is being made wait, and share that value even if it is not kept.
template <typename Value>
class MemoryCache {
 public:
  explicit MemoryCache(std::uint64_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  /// `make` returns a Keepable<Value>.
  template <typename Maker>
  std::shared_ptr<const Value> Get(const std::string& key, const Maker& make) {
    std::unique_lock lock(mutex_);
    if (const auto kept = kept_.find(key); kept != kept_.end()) {
      if (Now() < kept->second->expires_at) {
        by_use_.splice(by_use_.begin(), by_use_, kept->second);
        return kept->second->value;
      }
      Drop(kept->second);
    }
    if (const auto pending = pending_.find(key); pending != pending_.end()) {
      const auto future = pending->second;
      lock.unlock();
      return future.get();
    }
    std::promise<Shared> promise;
    pending_.emplace(key, promise.get_future().share());
    lock.unlock();

    try {
      Keepable<Value> made = make();
      Shared value = std::make_shared<const Value>(std::move(made.value));
      lock.lock();
      pending_.erase(key);
      promise.set_value(value);
      if (made.seconds > 0) {
        Keep({key, value, made.weight_bytes + kEntryBytes + 2 * key.size(), Now() + made.seconds});
      }
      return value;
    } catch (...) {
      // Running out of memory once must not leave the key pending for ever.
      if (!lock) lock.lock();
      pending_.erase(key);
      throw;
    }
  }

 private:
  using Shared = std::shared_ptr<const Value>;
  struct Entry {
    std::string key;
    Shared value;
    std::uint64_t weight_bytes;
    Timestamp expires_at;
  };
  using Position = std::list<Entry>::iterator;
  static constexpr std::uint64_t kEntryBytes = 1024;

  void Keep(Entry entry) {
    if (entry.weight_bytes > capacity_bytes_) return;
    weight_bytes_ += entry.weight_bytes;
    by_use_.push_front(std::move(entry));
    kept_.emplace(by_use_.front().key, by_use_.begin());
    while (weight_bytes_ > capacity_bytes_) Drop(std::prev(by_use_.end()));
  }

  void Drop(Position entry) {
    weight_bytes_ -= entry->weight_bytes;
    kept_.erase(entry->key);
    by_use_.erase(entry);
  }

  const std::uint64_t capacity_bytes_;
  std::mutex mutex_;
  std::uint64_t weight_bytes_ = 0;
  std::list<Entry> by_use_;
  std::unordered_map<std::string, Position> kept_;
  std::unordered_map<std::string, std::shared_future<Shared>> pending_;
};

}  // namespace tidegate
