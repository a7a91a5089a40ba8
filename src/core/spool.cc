#include "core/spool.h"

namespace tidegate {

Result<Spool::File> Spool::TakeIdleFile() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return std::make_shared<const UniqueFd>(TRY(CreateScratchFile(directory_)));
  File file = std::move(idle_.back());
  idle_.pop_back();
  return file;
}

Result<Content> Spool::Add(const std::function<Status(const Sink&)>& produce) {
  const File file = TRY(TakeIdleFile());
  const std::uint64_t start = lseek(file->get(), 0, SEEK_CUR);
  std::uint64_t size_bytes = 0;
  TRY(produce([&](std::string_view piece) {
    size_bytes += piece.size();
    return WriteAll(file->get(), piece).While(directory_.native());
  }));
  const std::scoped_lock lock(mutex_);
  idle_.push_back(file);
  return Content(file, start, size_bytes);
}

Result<Content> Spool::Fill(std::uint64_t size_bytes, const Filler& fill) {
  const File file = TRY(TakeIdleFile());
  const std::uint64_t start = lseek(file->get(), 0, SEEK_CUR);
  TRY(fill(file->get(), start));
  lseek(file->get(), static_cast<off_t>(start + size_bytes), SEEK_SET);
  const std::scoped_lock lock(mutex_);
  idle_.push_back(file);
  return Content(file, start, size_bytes);
}

}  // namespace tidegate
