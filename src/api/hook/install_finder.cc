#include "api/hook/install_finder.h"

#include <algorithm>

#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

/// `eval` and `sh -c` read the same text again at each depth.
constexpr std::size_t kMostBytesRead = 4 * kMostScriptBytes;
constexpr std::size_t kMostInstalls = 200;

/// Whether a loop's body may give its variable another value.
bool MayAssign(std::span<const Step> body, const std::string& name) {
  const auto mentions = [&](const Word& word) {
    return word.text == name || word.text.starts_with(name + "=") ||
           word.text.starts_with(name + "+=") || IsAmong(word.text, "eval source");
  };
  return std::ranges::any_of(body, [&](const Step& step) {
    return std::ranges::any_of(step.assignments, mentions) ||
           std::ranges::any_of(step.words, mentions);
  });
}

}  // namespace

TypedCommand InstallFinder::Typed(WordSpan rest) const {
  if (step_ == nullptr || !loop_values_.empty() || rest.size() >= step_->words.size() ||
      !std::ranges::equal(rest, WordSpan(step_->words).last(rest.size()), {}, &Word::text,
                          &Word::text)) {
    return {};
  }
  TypedCommand typed{step_->source, offset_, step_->assignments};
  std::ranges::copy(step_->words, std::back_inserter(typed.words));
  typed.flags_at = typed.words.size() - rest.size();
  return typed;
}

void InstallFinder::Add(Install install) {
  using Pinning = TypedCommand::Pinning;
  const PackageManager& installer = install.installer;
  if (!shell_.folder) installs_.needs_folder = true;
  const auto adds_to_project = [&](const Install& earlier) {
    const Pinning pinning = earlier.typed.pinning;
    return !earlier.specs.empty() && earlier.project == install.project &&
           earlier.installer.ecosystem == installer.ecosystem &&
           (pinning == Pinning::kAdd || pinning == Pinning::kUpgradeFlag);
  };
  const bool updates = installer.updates_all ||
                       (installer.ecosystem != pypi::kEcosystem && !installer.update.empty());
  if (updates && install.typed.pinning != Pinning::kOperand &&
      std::ranges::any_of(installs_.list, adds_to_project)) {
    Doubt("It cannot tell what an update takes of packages that the same command adds");
  }
  if (!install.specs.empty() || !install.project.empty())
    installs_.list.push_back(std::move(install));
}

Status InstallFinder::AddRegistry(Ecosystem ecosystem, const Word& url) {
  installs_.registries.push_back({ecosystem, TRY(TextOf(url))});
  return Ok{};
}

void InstallFinder::Doubt(std::string reason) {
  if (std::ranges::count(installs_.doubts, reason) == 0)
    installs_.doubts.push_back(std::move(reason));
}

void InstallFinder::DoubtUnknownFlags(const Arguments& arguments) {
  if (const std::optional<std::string>& flag = arguments.unknown_flag())
    Doubt(fmt::format("It does not know how {:.100} changes what is installed", *flag));
}

Status InstallFinder::FollowJoined(WordSpan words) {
  std::string text;
  for (const Word& word : words) (text += word.text) += ' ';
  return FollowScript(text);
}

Status InstallFinder::FollowCommand(WordSpan words) {
  if (words.empty()) return Ok{};
  if (++depth_ > kMostNesting) {
    return HiddenInstaller(fmt::format("it nests more than {} deep", kMostNesting));
  }
  TRY(FollowProgram(words));
  --depth_;
  if (installs_.list.size() <= kMostInstalls) return Ok{};
  return Error(Code::kBadInput, "it holds more than {} installs", kMostInstalls)
      .Hint("run them a few at a time");
}

Status InstallFinder::FollowStep(Step step) {
  for (Word& word : step.assignments) PutInValues(loop_values_, word);
  for (Word& word : step.words) PutInValues(loop_values_, word);
  for (Step::Output& output : step.outputs) PutInValues(loop_values_, output.path);
  step.is_certain = step.is_certain && IsCertain();
  if (step_ == nullptr) offset_ = step.offset;
  const Step* outer_step = std::exchange(step_, &step);
  const ShellState before = shell_;
  ShellState outer_next = std::exchange(next_shell_, before);
  for (const Word& assignment : step.assignments) {
    TRY(Assign(assignment, step.words.empty()));
    const std::string name(Cut(assignment.text, "=").first);
    const auto former = before.variables.find(name);
    if (step.words.empty() && next_shell_.variables.contains(name)) {
      next_shell_.variables[name].is_exported =
          former != before.variables.end() && former->second.is_exported;
    }
  }
  TRY(FollowCommand(step.words));
  shell_ = before;
  FollowOutputs(*this, step);
  // Each part of a pipeline is a subshell.
  if (!step.piped_from) shell_ = std::move(next_shell_);
  next_shell_ = std::move(outer_next);
  step_ = outer_step;
  return Ok{};
}

Status InstallFinder::FollowLoop(const std::vector<Step>& steps, std::size_t index) {
  const Step& loop = steps[index];
  const std::string& name = loop.words[0].text;
  const WordSpan values = WordSpan(loop.words).subspan(1);
  const auto is_plain = [](const Word& word) {
    return word.is_known && !word.text.empty() && IsAlphanumericOr(word.text, "@/._-=<>~^!+:");
  };
  const std::span body = std::span(steps).subspan(index + 1, loop.loop_end - index - 1);
  if (++depth_ > kMostNesting)
    return HiddenInstaller(fmt::format("it nests more than {} deep", kMostNesting));
  const std::map<std::string, std::string> outer_values = loop_values_;
  const bool is_unrolled = !values.empty() && std::ranges::all_of(values, is_plain) &&
                           !MayAssign(body, name) && loop_values_.size() < 2 &&
                           values.size() * body.size() <= kMostInstalls;
  loop_values_.erase(name);
  for (const Word& value : is_unrolled ? values : WordSpan(loop.words).first(1)) {
    if (is_unrolled) loop_values_[name] = value.text;
    TRY(FollowSteps(steps, index + 1, loop.loop_end));
  }
  loop_values_ = outer_values;
  --depth_;
  return Ok{};
}

Status InstallFinder::FollowSteps(const std::vector<Step>& steps, std::size_t begin,
                                  std::size_t end) {
  const bool outer_pipe_names_installer = pipe_names_installer_;
  const bool outer_pipe_downloads = pipe_downloads_;
  std::vector<ShellState> outer_shells;
  for (std::size_t i = begin; i < end; ++i) {
    const Step& step = steps[i];
    if (step.kind == Step::Kind::kEnterSubshell) {
      outer_shells.push_back(shell_);
    } else if (step.kind == Step::Kind::kLeaveSubshell) {
      shell_ = std::move(outer_shells.back());
      outer_shells.pop_back();
    } else if (step.kind == Step::Kind::kCommand) {
      input_ = step.input;
      const std::size_t first = step.piped_from.value_or(i);
      pipe_names_installer_ = outer_pipe_names_installer ||
                              (step.piped_from && variable_names_installer_) ||
                              (last_mention_ >= first && last_mention_ < i);
      pipe_downloads_ = outer_pipe_downloads || (last_download_ >= first && last_download_ < i);
      TRY(FollowStep(step));
      if (AnyNamesInstaller(step.words) || (step.input && NamesInstaller(step.input->text)))
        last_mention_ = i;
      if (std::ranges::any_of(step.words, Downloads, &Word::text)) last_download_ = i;
    } else if (step.loop_end > i) {
      pipe_names_installer_ = outer_pipe_names_installer;
      pipe_downloads_ = outer_pipe_downloads;
      TRY(FollowLoop(steps, i));
      i = step.loop_end - 1;
    }
  }
  return Ok{};
}

Status InstallFinder::FollowScript(std::string_view text) {
  bytes_read_ += text.size();
  const Result<std::vector<Step>> steps =
      bytes_read_ > kMostBytesRead ? Error(Code::kBadInput, "it is too long") : ReadScript(text);
  if (!steps) {
    if (!NamesInstaller(text)) return Ok{};
    return HiddenInstaller("it names an installer, but " + steps.error().message());
  }
  const std::optional<std::size_t> outer_mention = std::exchange(last_mention_, std::nullopt);
  const std::optional<std::size_t> outer_download = std::exchange(last_download_, std::nullopt);
  TRY(FollowSteps(*steps, 0, steps->size()));
  last_mention_ = outer_mention;
  last_download_ = outer_download;
  return Ok{};
}

Result<Installs> FindInstalls(std::string_view script, const Path& folder,
                              const std::vector<std::string>& environment) {
  InstallFinder finder((folder / "").lexically_normal().parent_path(), environment);
  TRY(finder.FollowScript(script));
  return finder.installs();
}

}  // namespace tidegate::hook
