#include "workflow/home/policy_reading.h"

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/digest.h"
#include "core/text.h"
#include "gate/policy_reader.h"

namespace tidegate {
namespace {

using TextLines = std::vector<std::string_view>;

TextLines FilledLines(std::string_view text) {
  TextLines lines;
  for (const std::string_view line : NonEmptyLines(text)) {
    if (!Trim(line).empty()) lines.push_back(Trim(line));
  }
  return lines;
}

/// Empty for a comment.
std::string_view SettingIn(std::string_view line) {
  return line.starts_with('#') ? "" : Trim(Cut(Cut(line, " #").first, "\t#").first);
}

bool HasSetting(const TextLines& lines) {
  return std::ranges::any_of(lines, [](std::string_view line) { return !SettingIn(line).empty(); });
}

/// Whether each setting of `former` is a comment in `now`, and was not one before.
bool IsCommentedOut(const TextLines& former, const TextLines& now) {
  const std::unordered_set<std::string_view> known(former.begin(), former.end());
  std::unordered_set<std::string_view> commented = {""};
  for (const std::string_view line : now) {
    if (!known.contains(line)) commented.insert(SettingIn(Trim(line.substr(1))));
  }
  return std::ranges::all_of(
      former, [&](std::string_view line) { return commented.contains(SettingIn(line)); });
}

/// The line of `former` at which `now` ends, if any. Where lines repeat, as in a file of decisions,
/// it is the one with the most lines before it in common.
std::optional<std::size_t> EndWithin(const TextLines& former, const TextLines& now,
                                     bool ends_within_line) {
  std::optional<std::size_t> best;
  std::ptrdiff_t most_in_common = -1;
  for (auto line = former.rbegin(); line != former.rend(); ++line) {
    if (ends_within_line ? !line->starts_with(now.back()) : *line != now.back()) continue;
    const auto differing = std::mismatch(line + 1, former.rend(), now.rbegin() + 1, now.rend());
    if (differing.first - line <= most_in_common) continue;
    most_in_common = differing.first - line;
    best = former.rend() - line - 1;
  }
  return best;
}

}  // namespace

TextChange ClassifyChange(std::string_view former, std::string_view now) {
  const TextLines former_lines = FilledLines(former);
  const TextLines lines = FilledLines(now);
  if (!HasSetting(former_lines)) return TextChange::kEdited;
  if (!HasSetting(lines))
    return IsCommentedOut(former_lines, lines) ? TextChange::kEdited : TextChange::kEmptied;
  const std::optional<std::size_t> end =
      EndWithin(former_lines, lines, !now.ends_with('\n') && !now.ends_with('\r'));
  if (!end) return TextChange::kEdited;

  std::unordered_map<std::string_view, std::int64_t> missing;
  for (const std::string_view line : former_lines) ++missing[SettingIn(line)];
  std::size_t new_lines = 0;
  for (const std::string_view line : lines) {
    if (--missing[SettingIn(line)] < 0 && line.data() != lines.back().data()) ++new_lines;
  }
  // A text that is mostly new was rewritten, and ends on a former line by chance.
  if (2 * new_lines > lines.size()) return TextChange::kEdited;
  const std::size_t rest = *end + (former_lines[*end] == lines.back() ? 1 : 0);
  const auto is_lost = [&](std::string_view line) {
    return !SettingIn(line).empty() && missing[SettingIn(line)] > 0;
  };
  return std::ranges::any_of(std::span(former_lines).subspan(rest), is_lost) ? TextChange::kCutShort
                                                                             : TextChange::kEdited;
}

PolicyReading::PolicyReading(const ContextOptions& options, const Path& home,
                             const std::function<void(const Path&)>& before_reading)
    : home_(std::filesystem::absolute(home).lexically_normal()),
      last_seen_(home_),
      confirmation_(options.policy_file.empty() ? "`tidegate confirm`"
                                                : "`tidegate confirm` with the same --policy") {
  const Path policy_file = options.policy_file.empty() ? home / "policy.toml" : options.policy_file;
  policy_ = LoadPolicyWith(policy_file, [&](const Path& file) -> Result<std::string> {
    if (before_reading) before_reading(file);
    Result<std::string> text = Read(file);
    // A broken link must not pass for "no policy".
    std::error_code ignored;
    const bool has_no_policy = text.FailedWith(Code::kNotFound) && options.policy_file.empty() &&
                               file == policy_file && !is_symlink(file, ignored);
    if (has_no_policy) text = std::string();
    if (text) texts_.push_back(*text);
    return text;
  });
  if (policy_) policy_->network.offline = options.offline;
}

std::string PolicyReading::EntryFor(const Path& home, const Path& file) {
  // Links are not followed: a deployment may point one at each new version in turn.
  Path path = std::filesystem::absolute(file).lexically_normal();
  // A home keeps what it knows of its own files when it is moved or restored.
  const Path inside = path.lexically_relative(std::filesystem::absolute(home).lexically_normal());
  if (*inside.begin() != "..") path = inside;
  return fmt::format("policy/{:.16}-{:.100}", Digest::Of(path.string()).Hex(),
                     path.filename().string());
}

Result<std::string> PolicyReading::Read(const Path& file) {
  const std::string entry = EntryFor(home_, file);
  // The copy is read first, so that it is never of a later text than the one it is compared with.
  const std::optional<std::string> former = TRY(last_seen_.Find(entry));
  Result<std::string> text = ReadPolicyFile(file);
  if (!text && (!former || !text.FailedWith(Code::kNotFound))) return text;
  if (text && former == *text) return text;

  const bool is_news =
      changed_.emplace(entry, text ? std::optional(*text) : std::optional<std::string>()).second;
  const TextChange change = ClassifyChange(former.value_or(""), text ? *text : "");
  if (is_news && change != TextChange::kEdited) {
    const char* how = change == TextChange::kEmptied ? "been emptied" : "lost its last lines";
    losses_.push_back(fmt::format("{} has {}", file.string(), text ? how : "gone"));
    copies_.push_back(last_seen_.PathOf(entry));
  }
  return text;
}

Result<Policy> PolicyReading::Take() {
  if (losses_.empty()) return std::move(policy_);
  Error error(Code::kUnavailable, "{} since this home last used {}", Join(losses_, ", and "),
              losses_.size() == 1 ? "it" : "them");
  std::string hint = "copy the former text back from " + Join(copies_, " and ");
  // A policy that does not load cannot be confirmed.
  if (!policy_) return std::move(error).Hint(hint + ", or mend this: " + policy_.error().message());
  return std::move(error).Hint(hint + ". If the change is meant, the operator runs " +
                               confirmation_);
}

Result<Policy> PolicyReading::TakeDespite(std::vector<std::string>& losses) {
  losses.insert(losses.end(), losses_.begin(), losses_.end());
  return std::move(policy_);
}

Status PolicyReading::Remember() const {
  for (const auto& [entry, text] : changed_)
    TRY(text ? last_seen_.Save(entry, *text) : last_seen_.Forget(entry));
  return Ok{};
}

}  // namespace tidegate
