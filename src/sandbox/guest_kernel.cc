#include "sandbox/guest_kernel.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "core/decompress.h"
#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "sandbox/wire.h"

namespace tidegate {
namespace {

la_ssize_t AppendToString(archive* /*writer*/, void* text, const void* bytes, std::size_t size) {
  static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), size);
  return static_cast<la_ssize_t>(size);
}

bool WriteFile(archive* writer, const CpioFile& file) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_set_pathname(entry.get(), file.name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | (file.executable ? 0700 : 0600));
  archive_entry_set_nlink(entry.get(), 1);
  archive_entry_set_size(entry.get(), std::ssize(file.content));
  return archive_write_header(writer, entry.get()) == ARCHIVE_OK &&
         archive_write_data(writer, file.content.data(), file.content.size()) ==
             std::ssize(file.content);
}

}  // namespace

Result<std::string> WriteCpio(std::span<const CpioFile> files) {
  std::string bytes;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  bool written =
      archive_write_set_format_cpio_newc(writer.get()) == ARCHIVE_OK &&
      archive_write_open(writer.get(), &bytes, nullptr, AppendToString, nullptr) == ARCHIVE_OK;
  for (const CpioFile& file : files) written = written && WriteFile(writer.get(), file);
  if (!written || archive_write_close(writer.get()) != ARCHIVE_OK) {
    const char* reason = archive_error_string(writer.get());
    return Error(Code::kSystem, "cannot write a cpio archive: {}",
                 reason != nullptr ? reason : "no reason given");
  }
  return bytes;
}

namespace {

using Files = std::map<std::string, Content>;

constexpr std::uint64_t kImageBytes = 256 * limits::kMiB;
constexpr std::uint64_t kModuleBytes = 32 * limits::kMiB;

/// Each after those that it needs. One that a package lacks is taken to be built in.
constexpr std::array<std::string_view, 8> kModules = {"virtio",     "virtio_ring",    "virtio_mmio",
                                                      "virtio_blk", "virtio_console", "libcrc32c",
                                                      "erofs",      "overlay"};

/// Finds the compressed vmlinux by the setup header of Linux's x86 boot protocol.
Result<std::string_view> PayloadOf(std::string_view bz_image) {
  constexpr std::size_t kSetupSectorsOffset = 0x1f1;
  constexpr std::size_t kMagicOffset = 0x202;
  constexpr std::size_t kPayloadFieldsOffset = 0x248;
  constexpr std::size_t kSectorBytes = 512;
  // The kernel's build appends the unpacked size, which is no part of the compressed stream.
  constexpr std::size_t kTrailerBytes = 4;

  if (bz_image.size() < 2 * kSectorBytes || bz_image.substr(kMagicOffset, 4) != "HdrS") {
    return Error(Code::kUnsafeArchive, "not an x86 bzImage");
  }
  const std::size_t setup_sectors = static_cast<unsigned char>(bz_image[kSetupSectorsOffset]);
  std::string_view fields = bz_image.substr(kPayloadFieldsOffset);
  const std::size_t start = (1 + setup_sectors) * kSectorBytes + *wire::Take<std::uint32_t>(fields);
  const std::size_t size = *wire::Take<std::uint32_t>(fields);
  if (size < kTrailerBytes || start + size > bz_image.size()) {
    return Error(Code::kUnsafeArchive, "its payload lies outside the file");
  }
  return bz_image.substr(start, size - kTrailerBytes);
}

Result<std::string> UnpackElf(std::string_view compressed, std::uint64_t max_bytes) {
  std::string elf = TRY(DecompressToString(compressed, max_bytes));
  if (!elf.starts_with("\177ELF")) {
    return Error(Code::kUnsafeArchive, "holds no ELF file in a known compression");
  }
  return elf;
}

Result<std::string> ExtractImage(const Files& files) {
  const auto found = std::ranges::find_if(
      files, [](const auto& file) { return file.first.starts_with("boot/vmlinuz-"); });
  if (found == files.end()) {
    return Error(Code::kUnsafeArchive, "the kernel package has no boot/vmlinuz-*");
  }
  const std::string bz_image = TRY(found->second.ReadAll());
  const std::string_view payload = TRY(PayloadOf(bz_image).While(found->first));
  return UnpackElf(payload, kImageBytes).While(found->first);
}

Result<std::string> ExtractModules(const Files& files) {
  std::vector<CpioFile> modules;
  for (const std::string_view name : kModules) {
    const std::string file_name = fmt::format("{}.ko", name);
    const auto found = std::ranges::find_if(files, [&](const auto& file) {
      return Contains(file.first, "lib/modules/") && BaseName(file.first).starts_with(file_name);
    });
    if (found == files.end()) continue;
    const std::string compressed = TRY(found->second.ReadAll());
    std::string module = TRY(UnpackElf(compressed, kModuleBytes).While(found->first));
    modules.push_back({fmt::format("{:02}-{}", modules.size(), file_name), std::move(module)});
  }
  return WriteCpio(modules);
}

}  // namespace

Result<GuestKernel> ExtractGuestKernel(const Files& files) {
  GuestKernel kernel;
  kernel.image = Content(TRY(ExtractImage(files)));
  kernel.modules = Content(TRY(ExtractModules(files)));
  return kernel;
}

}  // namespace tidegate
