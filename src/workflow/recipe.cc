#include "workflow/recipe.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/limits.h"
#include "core/text.h"
#include "core/toml.h"
#include "resolver/pypi/pylock_writer.h"
#include "store/database.h"
#include "workflow/lock.h"
#include "workflow/public_files.h"
#include "workflow/pypi/file_access.h"
#include "workflow/pypi/project_check.h"

namespace tidegate {
namespace {

std::string RequirementLines(const std::vector<pypi::Requirement>& requirements) {
  std::string lines;
  for (const pypi::Requirement& requirement : requirements)
    lines += fmt::format("  {},\n", TomlString(requirement.ToString()));
  return lines;
}

Status AddPythonSide(Context& context, const pypi::PythonProject& project,
                     const pypi::PackageSet& set, const Target& target, FileTexts& files) {
  std::string roots = RequirementLines(pypi::RootsOf(project).requirements);
  pypi::Pylock lock{.target = target};
  for (const auto& [id, package] : set) {
    const pypi::IndexedRelease& indexed = package.indexed;
    const Hash hash = TRY(pypi::Sha256Of(context, indexed));
    const Url index = TRY(context.UpstreamFor(id)).url;
    lock.packages.push_back(
        {indexed.release(),
         {{indexed.file->filename, indexed.file->url.ForLockfile(index), hash}}});
    // A lockfile with no manifest does not say which of its packages were asked for.
    if (project.needs.empty()) roots += fmt::format("  {},\n", TomlString(id.name()));
  }
  files["pyproject.toml"] = fmt::format(
      "[project]\nname = \"tidegate-image\"\nversion = \"0\"\ndependencies = [\n{}]\n\n"
      "[tool.uv]\npackage = false\nconstraint-dependencies = [\n{}]\noverride-dependencies = "
      "[\n{}]\n",
      roots, RequirementLines(project.constraints), RequirementLines(project.overrides));
  files["pylock.toml"] = pypi::WritePylock(lock);
  return Ok{};
}

std::string OwnerForTag(std::string_view tag) {
  return fmt::format("tag:{}", tag);
}

Error NoRecipe(const Digest& image) {
  return Error(Code::kBadInput, "{} cannot be extended: its build kept no copy of its lockfiles",
               image.ToString())
      .Hint("build its project again with this tidegate; the digest stays the same");
}

}  // namespace

Result<Recipe> Recipe::Of(Context& context, const OpenedProject& project,
                          const BuildRequest& request, const pypi::PackageSet& python,
                          const PinnedRuntime& runtime) {
  Recipe recipe{.omit = request.omit, .run_scripts = request.run_scripts};
  for (const auto& [path, text] : project.npm_files)
    recipe.files[path] = TRY(PublicText(path, text));
  if (!project.folder.empty()) {
    if (project.settings.text)
      recipe.files["tidegate.toml"] = TRY(PublicText("tidegate.toml", *project.settings.text));
    if (auto pins = ReadFile(project.folder / "tidegate.lock", limits::kManifestBytes))
      recipe.files["tidegate.lock"] = *std::move(pins);
  }
  if (!recipe.files.contains("tidegate.lock"))
    recipe.files["tidegate.lock"] = RuntimeLock{.runtime = runtime.lock}.ToString();
  if (project.settings.legacy_peer_deps) recipe.files[".npmrc"] = "legacy-peer-deps=true\n";
  if (project.python) {
    TRY(AddPythonSide(context, *project.python, python, runtime.target, recipe.files));
    recipe.members = project.python->members;
  }
  return recipe;
}

Status Recipe::Save(const Store& store, const Digest& image, std::string_view builder,
                    const std::vector<std::string>& tags) const {
  Json texts = Json::Object();
  for (const auto& [path, text] : files) texts.Add(path, text);
  Json own = Json::Array();
  for (const Member& member : members) {
    own.Push(Json::Object({{"name", member.name},
                           {"version", member.version},
                           {"import_roots", member.import_roots},
                           {"entry_points", member.entry_points}}));
  }
  Json json = Json::Object({{"omit_dev", omit.dev},
                            {"omit_optional", omit.optional},
                            {"omit_peer", omit.peer},
                            {"run_scripts", run_scripts},
                            {"members", own}});
  const std::string text = json.Add("files", std::move(texts)).Compact();
  std::vector<std::string> owners = {std::string(builder)};
  std::ranges::transform(tags, std::back_inserter(owners), OwnerForTag);
  for (const std::string& owner : owners) {
    TRY(store.ledger().Execute(
        "INSERT INTO recipes VALUES (?, ?, ?) ON CONFLICT (image, owner) DO UPDATE "
        "SET recipe = excluded.recipe WHERE recipes.recipe != excluded.recipe",
        {image.ToString(), owner, text}));
  }
  return Ok{};
}

Result<std::string> Recipe::FindOwner(const Store& store, const ImageRecord& image,
                                      std::string_view reference, std::string_view caller) {
  std::map<std::string, Digest> texts;
  for (const Row& row : TRY(store.ledger().Query(
           "SELECT owner, recipe FROM recipes WHERE image = ?", {image.digest.ToString()}))) {
    texts.emplace(row.Text(0), Digest::Of(row.Text(1)));
  }
  for (const std::string& owner :
       {OwnerForTag(reference), std::string(caller), std::string(kOperator)}) {
    if (texts.contains(owner)) return owner;
  }
  // Only those who may tag have a say in an image that has a tag.
  std::set<std::string> tags;
  for (const std::string& tag : image.tags) tags.insert(OwnerForTag(tag));
  std::erase_if(texts,
                [&](const auto& text) { return !tags.empty() && !tags.contains(text.first); });
  if (texts.empty()) return NoRecipe(image.digest);
  const auto is_alike = [&](const auto& text) { return text.second == texts.begin()->second; };
  if (std::ranges::all_of(texts, is_alike)) return texts.begin()->first;
  return Error(Code::kBadInput,
               "others have built {} from different projects, so it is not known which to extend",
               image.digest.ToString())
      .Hint("name the image by a tag, or build it with this token first");
}

Result<Recipe> Recipe::Load(const Store& store, const Digest& image, std::string_view owner) {
  const std::vector<Row> rows = TRY(store.ledger().Query(
      "SELECT recipe FROM recipes WHERE image = ? AND owner = ?", {image.ToString(), owner}));
  if (rows.empty()) return NoRecipe(image);
  const JsonDocument json = TRY(JsonDocument::Parse(rows.front().Text(0)).As(Code::kIntegrity));
  Recipe recipe{.run_scripts = json["run_scripts"].IsTrue()};
  recipe.omit.dev = json["omit_dev"].IsTrue();
  recipe.omit.optional = json["omit_optional"].IsTrue();
  recipe.omit.peer = json["omit_peer"].IsTrue();
  for (const auto& [path, text] : json["files"].Members()) recipe.files.emplace(path, text.Text());
  for (const JsonView member : json["members"].Items()) {
    recipe.members.push_back({member["name"].Text(), member["version"].Text(),
                              member["import_roots"].Strings(), member["entry_points"].Text()});
  }
  return recipe;
}

BuildOutcome Extend(Context& context, const Recipe& recipe, const Path& folder,
                    const std::vector<std::string>& specs, const std::vector<std::string>& tags) {
  LockOutcome added = Add(context, {.project = folder,
                                    .specs = specs,
                                    .section = "dependencies",
                                    .is_confined = true,
                                    .omit = recipe.omit});
  if (Blocks(added.report.verdict())) return {std::move(added.report)};
  BuildOutcome outcome =
      Build(context, {.source = {.project = folder, .is_confined = true, .members = recipe.members},
                      .omit = recipe.omit,
                      .run_scripts = recipe.run_scripts,
                      .tags = tags,
                      .is_from_a_caller = true});
  // Only choosing a version can say why a newer one was passed over.
  for (const auto& [subject, row] : added.report.rows()) {
    if (outcome.report.rows().contains(subject)) outcome.report.Add(subject, row.findings);
  }
  return outcome;
}

}  // namespace tidegate
