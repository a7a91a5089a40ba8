#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>

namespace tidegate {

/// Values that threads share, each made by the first thread that asks for it while the others wait.
template <typename Key, typename Value>
class OnceMap {
 public:
  /// The value lives as long as the map.
  template <typename Maker>
  const Value& Get(const Key& key, const Maker& make) {
    std::unique_lock lock(mutex_);
    Slot& slot = slots_[key];
    lock.unlock();
    const std::scoped_lock turn(slot.mutex);
    if (!slot.value) slot.value.emplace(make());
    return *slot.value;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
  };

  std::mutex mutex_;
  std::map<Key, Slot> slots_;
};

/// A map that threads share. What is taken out stays valid even if it is then replaced.
template <typename Key, typename Value>
class SharedMap {
 public:
  /// Null if there is none.
  std::shared_ptr<const Value> Find(const Key& key) const {
    const std::scoped_lock lock(mutex_);
    const auto found = values_.find(key);
    return found == values_.end() ? nullptr : found->second;
  }

  void Put(const Key& key, Value value) {
    auto shared = std::make_shared<const Value>(std::move(value));
    const std::scoped_lock lock(mutex_);
    values_.insert_or_assign(key, std::move(shared));
  }

 private:
  mutable std::mutex mutex_;
  std::map<Key, std::shared_ptr<const Value>> values_;
};

}  // namespace tidegate
