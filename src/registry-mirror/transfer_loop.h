#pragma once

#include <future>
#include <map>
#include <mutex>
#include <thread>

namespace tidegate {

/// Drives every transfer from one thread, so that all callers share a few connections, and HTTP/2
/// streams on them. Handles are libcurl's, kept as void* to keep its header out of this one.
class TransferLoop {
 public:
  TransferLoop();
  TransferLoop(const TransferLoop&) = delete;
  TransferLoop& operator=(const TransferLoop&) = delete;
  ~TransferLoop();

  /// Blocks until the transfer ends, and returns its CURLcode. Its callbacks run on the loop.
  int Perform(void* easy_handle);

 private:
  void Run(const std::stop_token& stop);

  void* multi_handle_;
  std::mutex mutex_;
  std::map<void*, std::promise<int>> waiting_;
  std::jthread thread_;
};

}  // namespace tidegate
