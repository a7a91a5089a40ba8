#include "verifier/file_kind.h"

#include <algorithm>
#include <initializer_list>

#include "core/decompress.h"
#include "core/limits.h"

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

namespace {

constexpr std::size_t kMostSlowFiles = 5000;

/// Empty for what is not native code.
std::string_view FormatNameOf(FileKind kind) {
  if (kind == FileKind::kElf) return "ELF";
  if (kind == FileKind::kPe) return "PE";
  return kind == FileKind::kMachO ? "Mach-O" : "";
}

/// Damaged data is FileKind::kOther: test suites hold such files on purpose.
Result<FileKind> SniffInflated(const Content& content) {
  // bzip2 gives nothing until it has a whole block, which is smaller than this.
  const std::string start = TRY(content.Slice(0, std::min(content.size(), limits::kMiB)).ReadAll());
  FileKind kind = FileKind::kOther;
  std::ignore = Decompress(start, limits::kUnpackedBytes, [&](std::string_view piece) -> Status {
    kind = SniffFile(piece);
    return Error(Code::kSystem, "the first piece is enough");
  });
  return kind;
}

}  // namespace

Status ExecutableFinder::Add(std::string_view path, FileKind kind, const Content& content) {
  const bool is_opened = kind == FileKind::kCompressed;
  if (is_opened) {
    // A few bytes of the other formats can stand for a block that takes milliseconds.
    const bool is_gzip = TRY(content.Slice(0, 1).ReadAll()) == "\x1F";
    if (!is_gzip && ++slow_files_ > kMostSlowFiles) {
      return Error(Code::kUnsafeArchive, "it holds more than {} xz, bzip2 or zstd files",
                   kMostSlowFiles);
    }
    kind = TRY(SniffInflated(content));
  }
  if (const std::string_view name = FormatNameOf(kind); !name.empty()) {
    found_.push_back({std::string(path), fmt::format("{}{}", is_opened ? "compressed " : "", name),
                      content.size()});
  }
  return Ok{};
}

}  // namespace tidegate
