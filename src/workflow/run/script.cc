#include "workflow/run/script.h"

#include "core/limits.h"
#include "core/text.h"
#include "core/tree_path.h"
#include "ecosystems/plugin.h"

namespace tidegate {
namespace {

const Plugin* PluginOfScript(std::string_view name) {
  for (const auto& plugin : Plugins()) {
    if (!plugin->InterpreterOf(name).empty()) return plugin.get();
  }
  return nullptr;
}

}  // namespace

bool LooksLikeScript(std::string_view name) {
  return PluginOfScript(name) != nullptr;
}

Result<std::optional<InlineScript>> InlineScript::Of(Context& context, const RunRequest& request) {
  const Plugin* plugin = PluginOfScript(request.target);
  const Path file = request.target;
  std::error_code ignored;
  if (plugin == nullptr || is_directory(file, ignored) ||
      context.store.images().Find(request.target))
    return std::nullopt;

  InlineScript script{.text = TRY(ReadFile(file, limits::kManifestBytes)
                                      .As(Code::kBadInput)
                                      .Hint("name a script, a project or an image"))};
  script.project = TRY(plugin->ProjectOfScript(file, script.text, context.progress)
                           .While(file.string())
                           .As(Code::kBadInput));

  // The folder's links are followed, but not the script's own, as it is shown by the name given.
  const Path folder = weakly_canonical(absolute(file, ignored).parent_path(), ignored);
  script.input = request.input.empty() ? folder.string() : request.input;
  const Path input = weakly_canonical(absolute(Path(script.input), ignored), ignored);
  const std::optional<std::string> inside =
      ResolvePath("", (folder / file.filename()).lexically_relative(input).string());
  if (!inside) {
    return Error(Code::kBadInput, "{} is not in the input folder {}", request.target, request.input)
        .Hint("name a folder that holds the script, or leave out --input");
  }
  script.path = *inside;
  script.command = {std::string(plugin->InterpreterOf(request.target)), "/app/" + script.path};
  script.command.insert(script.command.end(), request.command.begin(), request.command.end());
  return script;
}

Report InlineScript::Reworded(const Report& report) const {
  const auto reword = [&](std::string words) {
    for (const auto& file : project) words = ReplaceAll(words, file.first, path);
    return words;
  };
  Report reworded;
  for (const auto& [subject, row] : report.rows())
    reworded.Add(subject, row.findings).via = row.via;
  for (const std::string& note : report.notes()) reworded.Note(reword(note));
  if (const std::optional<Error>& error = report.error())
    reworded.Fail(Error(error->code(), "{}", reword(error->message())).Hint(reword(error->hint())));
  reworded.feeds_used = report.feeds_used;
  return reworded;
}

}  // namespace tidegate
