#include "verifier/file_kind.h"

#include <algorithm>
#include <initializer_list>

namespace tidegate {

FileKind SniffFile(std::string_view head) {
  using std::string_view_literals::operator""sv;
  head = head.substr(0, kSniffedBytes);
  const auto starts_with_any = [&](std::initializer_list<std::string_view> magics) {
    return std::ranges::any_of(magics,
                               [&](std::string_view each) { return head.starts_with(each); });
  };
  if (head.starts_with("\177ELF")) return FileKind::kElf;
  // Text may start with these letters too, but has no zero byte.
  if (head.starts_with("MZ") && head.find('\0') != std::string_view::npos) return FileKind::kPe;
  if (starts_with_any(
          {"\xCF\xFA\xED\xFE", "\xCE\xFA\xED\xFE", "\xFE\xED\xFA\xCF", "\xFE\xED\xFA\xCE"})) {
    return FileKind::kMachO;
  }
  // A Java class shares this magic, and has its version where this counts a few architectures.
  constexpr unsigned char kFirstJavaVersion = 45;
  if (head.starts_with("\xCA\xFE\xBA\xBE\0\0\0"sv) && head.size() > 7 &&
      static_cast<unsigned char>(head[7]) < kFirstJavaVersion) {
    return FileKind::kMachO;
  }
  if (starts_with_any({"\x1F\x8B\x08", "\3757zXZ", "BZh", "\x28\xB5\x2F\xFD"})) {
    return FileKind::kCompressed;
  }
  return FileKind::kOther;
}

}  // namespace tidegate
