#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/progress.h"
#include "gate/report.h"
#include "pipeline/record.h"

namespace tidegate::cli {

/// These write text as it is. Whatever came from outside must have passed Printable().
Status PrintToStdout(std::string_view text);
void PrintToStderr(std::string_view text);

/// Text with no line break on a terminal's standard error, which whatever is printed next replaces.
void ShowPassingLine(std::string_view text);
void ClearPassingLine();

/// Lines with aligned columns. Cells are made printable.
std::string Table(const std::vector<std::vector<std::string>>& rows);

/// The findings and the error of a report, worst first. Empty if it has none.
std::string Describe(const Report& report);
/// Every finding, however many there are, without its next step.
std::string DescribeEach(const Report& report);

/// A line for each allowed row, unless they are many.
std::string DescribeAllowed(const Report& report);
/// One line: how many packages got each verdict, and by which lists.
std::string Summarize(const Report& report);

/// Progress on standard error: one line that updates on a terminal, and a line every few seconds
/// in a log. Steps that are over at once show nothing.
class TerminalProgress : public Progress {
 public:
  void Note(std::string_view message) override;
  void Advance(std::string_view step, std::size_t done, std::size_t total) override;

 private:
  std::mutex mutex_;
  std::chrono::steady_clock::time_point last_shown_ = std::chrono::steady_clock::now();
};

}  // namespace tidegate::cli
