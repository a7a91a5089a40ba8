#pragma once

#include <curl/curl.h>

#include <future>
#include <map>
#include <mutex>
#include <thread>

#include "core/shared_library.h"

namespace tidegate {

/// libcurl, loaded on first use. It brings some thirty other libraries, and loading them would be a
/// quarter of the time of a command that needs no network.
struct CurlLibrary {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a member's name
#define CURL_FUNCTION(f) decltype(&curl_##f) f = Load(decltype (&curl_##f)(), "curl_" #f)
  template <typename Function>
  static Function Load(Function /*type*/, const char* name) {
    return reinterpret_cast<Function>(
        RequireFunction("libcurl.so.4", name, "libcurl4, version 7.85 or later"));
  }

  CURL_FUNCTION(easy_cleanup);
  CURL_FUNCTION(easy_getinfo);
  CURL_FUNCTION(easy_header);
  CURL_FUNCTION(easy_init);
  CURL_FUNCTION(easy_setopt);
  CURL_FUNCTION(easy_strerror);
  CURL_FUNCTION(free);
  CURL_FUNCTION(global_init);
  CURL_FUNCTION(multi_add_handle);
  CURL_FUNCTION(multi_cleanup);
  CURL_FUNCTION(multi_info_read);
  CURL_FUNCTION(multi_init);
  CURL_FUNCTION(multi_perform);
  CURL_FUNCTION(multi_poll);
  CURL_FUNCTION(multi_remove_handle);
  CURL_FUNCTION(multi_setopt);
  CURL_FUNCTION(multi_wakeup);
  CURL_FUNCTION(slist_append);
  CURL_FUNCTION(slist_free_all);
  CURL_FUNCTION(url);
  CURL_FUNCTION(url_cleanup);
  CURL_FUNCTION(url_get);
  CURL_FUNCTION(url_set);
#undef CURL_FUNCTION
};

const CurlLibrary& Curl();

/// Drives every transfer from one thread, so that all callers share a few connections, and HTTP/2
/// streams on them.
class TransferLoop {
 public:
  TransferLoop();
  TransferLoop(const TransferLoop&) = delete;
  TransferLoop& operator=(const TransferLoop&) = delete;
  ~TransferLoop();

  /// Blocks until the transfer ends. Its callbacks run on the loop.
  CURLcode Perform(CURL* easy_handle);

 private:
  void Run(const std::stop_token& stop);

  CURLM* multi_handle_;
  std::mutex mutex_;
  std::map<CURL*, std::promise<CURLcode>> waiting_;
  std::jthread thread_;
};

}  // namespace tidegate
