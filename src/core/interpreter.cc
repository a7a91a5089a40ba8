#include "core/interpreter.h"

#include <algorithm>

#include "core/ecosystem.h"
#include "core/text.h"

namespace tidegate {

std::string Interpreter::SeriesOf(std::string_view version) const {
  std::vector<std::string_view> numbers = Split(version, ".");
  numbers.resize(std::min(numbers.size(), Split(oldest, ".").size()));
  return Join(numbers, ".");
}

bool Interpreter::Supports(std::string_view version) const {
  const auto is_plain = [](std::string_view number) {
    return number.size() <= 3 && (number == "0" || !number.starts_with('0'));
  };
  // Where a series is two numbers, another first number is another language.
  const auto [language, minor] = Cut(oldest, ".");
  return std::ranges::all_of(Split(version, "."), is_plain) &&
         (minor.empty() || StartsWithNumbers(version, language)) &&
         std::is_gteq(CompareDottedNumbers(version, oldest));
}

bool StartsWithNumbers(std::string_view version, std::string_view numbers) {
  return Consume(version, numbers) && (version.empty() || version.front() == '.');
}

Status CheckAskedVersions(const AskedVersions& asked) {
  for (const Interpreter* interpreter : kInterpreters) {
    const auto found = asked.find(interpreter->name);
    if (found == asked.end() || found->second.empty()) continue;
    const std::string& version = found->second;
    if (std::ranges::count(version, '.') <= 2 && interpreter->Supports(version)) continue;
    const std::string usual = Target().*interpreter->version_in;
    return Error(Code::kBadInput, "'{:.40}' is not a version of {} from {} on", version,
                 interpreter->title, interpreter->oldest)
        .Hint(fmt::format("write it like {} or {}", interpreter->SeriesOf(usual), usual));
  }
  return Ok{};
}

}  // namespace tidegate
