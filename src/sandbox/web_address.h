#pragma once

#include <string>
#include <string_view>

namespace tidegate::wire {

/// One spelling for a served URL and for the requests that ask for it. `authority` is "host" or
/// "host:port", and `target` is the path and query.
inline std::string WebAddress(bool is_secure, std::string_view authority, std::string_view target) {
  const std::string_view usual_port = is_secure ? ":443" : ":80";
  if (authority.ends_with(usual_port)) authority.remove_suffix(usual_port.size());
  std::string address = is_secure ? "https://" : "http://";
  for (const char c : authority) address += c >= 'A' && c <= 'Z' ? static_cast<char>(c | 0x20) : c;
  if (!target.starts_with('/')) address += '/';
  return address += target;
}

}  // namespace tidegate::wire
