#include "workflow/recipe.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/limits.h"
#include "core/text.h"
#include "core/toml.h"
#include "core/version.h"
#include "pipeline/layers.h"
#include "store/database.h"
#include "store/packed_text.h"
#include "workflow/lock.h"
#include "workflow/project.h"

namespace tidegate {
namespace {

std::string OwnerForTag(std::string_view tag) {
  return fmt::format("tag:{}", tag);
}

Error NoRecipe(const Digest& image) {
  return Error(Code::kBadInput, "{} cannot be extended: its build kept no copy of its lockfiles",
               image.ToString())
      .Hint("build its project again with this tidegate; the digest stays the same");
}

Result<Repeatability> RepeatabilityOf(ProjectWork& work) {
  Repeatability repeatability{.builder_version = std::string(ProductVersion())};
  for (const std::string& key : work.toolchain().run_keys()) {
    const std::optional<Memo> run =
        TRY(work.context.store.memos().Find(MemoKind::kScriptResult, key));
    if (!run) repeatability.obstacle = "a script's result was not kept";
    if (run && run->blob) repeatability.script_results.push_back(run->blob->Hex());
  }
  // The scripts of extra Debian packages had a part in it.
  if (!work.settings.system_packages.empty())
    repeatability.script_results.push_back(TRY(work.toolchain().RuntimeLayer()).digest.Hex());
  if (work.toolchain().has_read_own_source()) repeatability.obstacle = kFromOwnSource;
  return repeatability;
}

}  // namespace

Result<Recipe> Recipe::Of(const OpenedProject& project) {
  ProjectWork& work = *project.work;
  Recipe recipe{.omit = work.omit, .run_scripts = work.may_run_code};
  for (const auto& [ecosystem, part] : project.parts)
    TRY(part->AddToRecipe(recipe.files, recipe.members));
  if (!work.folder.empty()) {
    if (work.settings.text)
      recipe.files["tidegate.toml"] = TRY(PublicText("tidegate.toml", *work.settings.text));
    if (auto pins = ReadFile(work.folder / "tidegate.lock", limits::kManifestBytes))
      recipe.files["tidegate.lock"] = *std::move(pins);
  }
  if (!recipe.files.contains("tidegate.lock"))
    recipe.files["tidegate.lock"] = work.toolchain().PinsInUse().ToString();
  recipe.repeatability = TRY(RepeatabilityOf(work));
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
  if (!repeatability) return Ok{};
  Repeatability known = *repeatability;
  known.owner = builder;
  TRY(ImageStates(store.ledger()).Note(image, known));
  // A caller's build may have left the record as it was.
  return RestoreLayers(store, image);
}

Status RestoreLayers(const Store& store, const Digest& image) {
  if (!TRY(ImageStates(store.ledger()).FindEvicted(image))) return Ok{};
  return store.images().Add(TRY(store.images().Find(image.ToString())),
                            TRY(LoadImage(store, image)).Blobs());
}

BuildRequest Recipe::RequestIn(const Path& folder) const {
  return {.source = {.project = folder, .is_confined = true, .members = members},
          .omit = omit,
          .run_scripts = run_scripts,
          .is_from_a_caller = true};
}

Result<std::string> Recipe::FindOwner(const Store& store, const ImageRecord& image,
                                      std::string_view reference, std::string_view caller) {
  std::map<std::string, Digest> texts;
  for (const Row& row : TRY(store.ledger().Query(
           "SELECT owner, recipe FROM recipes WHERE image = ?", {image.digest.ToString()}))) {
    texts.emplace(row.Text(0), Digest::Of(TRY(UnpackText(row.Text(1)))));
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
  const std::string stored = TRY(UnpackText(rows.front().Text(0)));
  const JsonDocument json = TRY(JsonDocument::Parse(stored).As(Code::kIntegrity));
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
                    const std::vector<std::string>& specs, const AskedVersions& runtimes,
                    const std::vector<std::string>& tags) {
  LockOutcome added = Add(context, {.project = folder,
                                    .specs = specs,
                                    .section = "dependencies",
                                    .is_confined = true,
                                    .omit = recipe.omit,
                                    .run_scripts = recipe.run_scripts,
                                    .runtimes = runtimes});
  if (Blocks(added.report.verdict())) return {std::move(added.report)};
  BuildRequest request = recipe.RequestIn(folder);
  request.source.selection.runtimes = runtimes;
  request.tags = tags;
  BuildOutcome outcome = Build(context, request);
  // Only choosing a version can say why a newer one was passed over.
  for (const auto& [subject, row] : added.report.rows()) {
    if (outcome.report.rows().contains(subject)) outcome.report.Add(subject, row.findings);
  }
  return outcome;
}

}  // namespace tidegate
