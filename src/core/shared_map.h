#pragma once

#include <map>
#include <memory>
#include <mutex>

namespace tidegate {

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
