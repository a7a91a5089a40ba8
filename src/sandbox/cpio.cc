#include "sandbox/cpio.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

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

}  // namespace tidegate
