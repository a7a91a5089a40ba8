#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/home_folder.h"
#include "workflow/home/home.h"

namespace tidegate {

enum class TextChange : std::uint8_t { kEdited, kEmptied, kCutShort };

/// Tells an edit of a policy or a list from an accident. A write that fails leaves the beginning of
/// a file, so a text is cut short if it now ends at what was its middle, and lacks settings that
/// came after that. Comments, blank lines, line endings and a byte-order mark count for nothing.
TextChange ClassifyChange(std::string_view former, std::string_view now);

/// One reading of a home's policy and the files that it names, each of which is compared with the
/// copy that the home kept when it last used it.
class PolicyReading {
 public:
  /// `before_reading` hears of each file, even one that turns out to be missing.
  PolicyReading(const ContextOptions& options, const Path& home,
                const std::function<void(const Path&)>& before_reading = {});

  /// Fails if a file has gone, been emptied or been cut short.
  Result<Policy> Take();
  /// The same, whatever was lost. Returns a sentence for each loss in `losses`.
  Result<Policy> TakeDespite(std::vector<std::string>& losses);
  /// Makes these texts the ones that later readings are compared with. The home must exist.
  Status Remember() const;
  /// The policy's text and those of the files that it names, in the order read.
  const std::vector<std::string>& texts() const { return texts_; }
  /// The folder that Remember() writes to.
  static Path CopiesIn(const Path& home) { return LastSeen(home).PathOf("policy"); }
  /// The name under which LastSeen has the copy of a file.
  static std::string EntryFor(const Path& home, const Path& file);

 private:
  Result<std::string> Read(const Path& file);

  Path home_;
  LastSeen last_seen_;
  /// By entry. Nothing for a file that has gone.
  std::map<std::string, std::optional<std::string>> changed_;
  std::vector<std::string> texts_;
  std::vector<std::string> losses_;
  std::vector<std::string> copies_;
  std::string confirmation_;
  Result<Policy> policy_ = Policy();
};

}  // namespace tidegate
