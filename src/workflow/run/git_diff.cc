#include "workflow/run/git_diff.h"

#include <zlib.h>

#include <algorithm>
#include <array>

#include "core/hash.h"
#include "core/limits.h"
#include "core/text.h"
#include "workflow/run/text_diff.h"

namespace tidegate {
namespace {

/// Nobody reads the diff of a larger file, and its lines would cost much memory.
constexpr std::size_t kLargestTextBytes = 16 * limits::kMiB;

std::string QuotedName(std::string_view side, std::string_view path) {
  const auto is_plain = [](unsigned char c) { return c > ' ' && c < 127 && c != '"' && c != '\\'; };
  if (std::ranges::all_of(path, is_plain)) return fmt::format("{}/{}", side, path);
  std::string escaped;
  for (const unsigned char c : path) {
    escaped += is_plain(c) || c == ' ' ? fmt::format("{:c}", c) : fmt::format("\\{:03o}", c);
  }
  return fmt::format("\"{}/{}\"", side, escaped);
}

std::string_view GitMode(const FileTree& node) {
  if (!node.is_file()) return "120000";
  return (node.mode() & 0100) != 0 ? "100755" : "100644";
}

std::string BlobName(const FileTree* node, std::string_view bytes) {
  Hasher hasher(HashAlgorithm::kSha1);
  hasher.Update(fmt::format("blob {}", bytes.size()) + '\0');
  hasher.Update(bytes);
  std::string name = hasher.Finish().Hex();
  if (!node) std::ranges::fill(name, '0');
  return name;
}

/// A letter for the length, then git's own base 85.
std::string Base85Line(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
  std::string line(1, kDigits[9 + bytes.size()]);
  for (std::size_t start = 0; start < bytes.size(); start += 4) {
    std::uint32_t group = 0;
    for (std::size_t i = start; i < start + 4; ++i) {
      group = group << 8 | (i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0);
    }
    std::array<char, 5> digits{};
    for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit, group /= 85) {
      *digit = kDigits[group % 85];
    }
    line.append(digits.data(), digits.size());
  }
  return line + '\n';
}

Result<std::string> BinaryHunk(std::string_view bytes) {
  constexpr std::size_t kLineBytes = 52;
  uLongf size = compressBound(bytes.size());
  std::string deflated(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(deflated.data()), &size,
               reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) != Z_OK) {
    return Error(Code::kSystem, "there is not enough memory to compress a file");
  }
  deflated.resize(size);
  std::string hunk = fmt::format("GIT binary patch\nliteral {}\n", bytes.size());
  for (std::size_t start = 0; start < size; start += kLineBytes) {
    hunk += Base85Line(std::string_view(deflated).substr(start, kLineBytes));
  }
  return hunk + '\n';
}

bool IsBinary(std::string_view bytes) {
  return bytes.size() > kLargestTextBytes || bytes.find('\0') != std::string_view::npos;
}

Result<std::string> BytesOrNone(const FileTree* node) {
  if (!node) return std::string();
  return node->content().ReadAll();
}

}  // namespace

Result<std::string> GitDiff(std::string_view path, const FileTree* before, const FileTree* after) {
  const std::string old_name = QuotedName("a", path);
  const std::string new_name = QuotedName("b", path);
  std::string text = fmt::format("diff --git {} {}\n", old_name, new_name);
  std::string lasting_mode;
  if (before && after && before->mode() == after->mode()) {
    lasting_mode = fmt::format(" {}", GitMode(*after));
  } else if (before && after) {
    text += fmt::format("old mode {}\nnew mode {}\n", GitMode(*before), GitMode(*after));
  } else if (before) {
    text += fmt::format("deleted file mode {}\n", GitMode(*before));
  } else if (after) {
    text += fmt::format("new file mode {}\n", GitMode(*after));
  }

  const std::string old_bytes = TRY(BytesOrNone(before));
  const std::string new_bytes = TRY(BytesOrNone(after));
  if (old_bytes == new_bytes) return text;
  text += fmt::format("index {}..{}{}\n", BlobName(before, old_bytes), BlobName(after, new_bytes),
                      lasting_mode);
  if (IsBinary(old_bytes) || IsBinary(new_bytes)) return text + TRY(BinaryHunk(new_bytes));
  text += fmt::format("--- {}\n+++ {}\n", before ? old_name : "/dev/null",
                      after ? new_name : "/dev/null");
  return text + UnifiedHunks(old_bytes, new_bytes);
}

}  // namespace tidegate
