#pragma once

#include <map>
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

}  // namespace tidegate
