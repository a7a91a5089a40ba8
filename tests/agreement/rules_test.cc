// Puts every rule, at each of its settings, to every entry point, before and after a build has seen
// the release. To add a rule, give it an example in example.cc; to add an entry point, a row in
// entry_point.cc. What each must answer comes from Expected() alone.

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>

#include "agreement/entry_point.h"
#include "agreement/example_world.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

struct Outcome {
  /// "deny (malware)".
  std::string ToString() const {
    if (verdict == Verdict::kAllow) return "allow";
    return fmt::format("{} ({})", NameOf(verdict), NameOf(rule));
  }
  /// As the verdict on a whole call.
  std::string_view Overall() const { return NameOf(Blocks(verdict) ? verdict : Verdict::kAllow); }

  Verdict verdict = Verdict::kAllow;
  Rule rule = Rule::kIntegrity;
};

/// The model. `is_known` says that something in the home has taken the step that shows the fault.
/// Gives nothing if the question makes no sense.
std::optional<Outcome> Expected(const Example& example, Verdict setting, const EntryPoint& entry,
                                bool is_known) {
  // A fixed rule is asked about once, while all the others are at their laxest.
  const std::optional<Verdict> fixed = FixedVerdictOf(example.rule);
  if (!example.inputs.contains(entry.input) || (fixed && setting != Verdict::kAllow))
    return std::nullopt;
  // An image has with it all that its build saw.
  if (!entry.Takes(example.seen_by) && entry.input != Input::kImage) {
    if (!example.is_kept) return std::nullopt;
    if (!is_known) return Outcome{};
  }
  Outcome outcome{fixed.value_or(setting), example.reported_as.value_or(example.rule)};
  if (Blocks(outcome.verdict)) outcome.rule = example.blocks_as.value_or(outcome.rule);
  if (example.is_out_of_reach && outcome.verdict != Verdict::kDeny)
    return Outcome{Verdict::kError, Rule::kCouldNotCheck};
  if (outcome.verdict == Verdict::kWarn && !entry.shows_warnings) return Outcome{};
  return outcome;
}

/// The gravest objections to an example, in the words of Outcome::ToString(). An answer about it
/// alone counts whole, whichever package it blames.
std::string Gravest(const Answer& answer, const Example& example, bool is_its_own) {
  for (const std::string_view verdict : {"deny", "error", "review", "warn"}) {
    std::set<std::string> rules;
    for (const Answer::Objection& each : answer.objections) {
      const bool is_its =
          is_its_own || each.package == example.name || each.package == example.Part();
      if (is_its && each.verdict == verdict) rules.insert(each.rule);
    }
    if (!rules.empty()) return fmt::format("{} ({})", verdict, Join(rules, ", "));
  }
  return "allow";
}

/// Asks about examples that share a policy, and keeps track of what their home has seen.
class Matrix {
 public:
  Matrix(Batch examples, World::Runtime runtime) : examples_(std::move(examples)), world_(runtime) {
    for (const Example* example : examples_) example->publish(world_, *example);
    // The runtime is then in every copy of the home.
    world_.WriteLock({});
    world_.Build();
    world_.SaveHome();
    world_.RestoreHome();
  }

  /// Each entry point meets the releases first, in a home that knows nothing of their archives.
  void AskBeforeABuild() {
    for (const Verdict setting : kSettings) {
      Set(setting);
      for (const EntryPoint& entry : EntryPoints()) {
        if (entry.input != Input::kImage) AskFirst(entry);
      }
    }
  }

  /// The home learns all under "allow", and must then apply every other setting to it.
  void AskAfterABuild() {
    Set(Verdict::kAllow);
    Forget();
    Learn();
    moment_ = "after a build";
    // Those that look for themselves come last, or they would make up for what was not kept.
    for (const bool looks : {false, true}) {
      for (const Verdict setting : kSettings) {
        Set(setting);
        for (const EntryPoint& entry : EntryPoints()) {
          if ((entry.steps.empty() || entry.looks_once) != looks) Ask(entry, examples_);
        }
      }
    }
  }

 private:
  static constexpr std::array kSettings = {Verdict::kDeny, Verdict::kReview, Verdict::kWarn,
                                           Verdict::kAllow};

  void Set(Verdict setting) {
    setting_ = setting;
    world_.SetRules(setting, examples_.front()->held_rules);
  }

  void Forget() {
    world_.RestoreHome();
    known_.clear();
  }

  void AskFirst(const EntryPoint& entry) {
    Batch asked;
    Batch discovered;
    for (const Example* example : examples_) {
      const bool looks = example->seen_by != Step::kLookUp && entry.Takes(example->seen_by);
      // A microVM for each of these would take minutes. Learn() runs each script once.
      if (looks && (example->seen_by == Step::kRunScript || example->seen_by == Step::kLoad))
        continue;
      asked.push_back(example);
      if (looks && Expected(*example, setting_, entry, false)) discovered.push_back(example);
    }
    // The server is asked on both sides of the discovery, so it has an old answer to let go of.
    moment_ = "before a build";
    AskTheServer(discovered);
    Ask(entry, asked);
    if (discovered.empty()) return;
    known_.insert(discovered.begin(), discovered.end());
    moment_ = "after " + entry.name;
    AskTheServer(discovered);
    Forget();
  }

  void AskTheServer(const Batch& examples) {
    for (const EntryPoint& entry : EntryPoints()) {
      if (!entry.is_cached) continue;
      Batch unseen = examples;
      std::erase_if(unseen, [&](const Example* each) { return entry.Takes(each->seen_by); });
      Ask(entry, unseen);
    }
  }

  /// Builds one image for each ecosystem, and takes every other step whose result is kept.
  void Learn() {
    std::map<std::string, Batch> in_images;
    for (const Example* example : examples_) {
      if (example->inputs.contains(Input::kImage)) {
        in_images[example->ecosystem].push_back(example);
      } else if (example->seen_by == Step::kOpenArchive && example->is_kept) {
        world_.WriteLockfile({example});
        REQUIRE(world_.Ask({"build"}).status == 1);
      }
      if (!example->build_options.empty()) {
        world_.WriteLockfile({example});
        world_.Build(example->build_options);
      }
    }
    for (const auto& [ecosystem, batch] : in_images) {
      world_.WriteLockfile(batch);
      world_.images[ecosystem] = world_.Build();
    }
    // After the build, so the image cannot hold what this finds.
    for (const Example* example : examples_) {
      if (example->seen_by == Step::kCompareSource)
        REQUIRE(world_.Run({"inspect", example->Spec(), "--source"}).status == 0);
    }
    known_.insert(examples_.begin(), examples_.end());
  }

  std::optional<Outcome> ExpectedOf(const Example& example, const EntryPoint& entry) const {
    return Expected(example, setting_, entry, known_.contains(&example));
  }

  /// Those that should get one verdict at one step are asked about together.
  void Ask(const EntryPoint& entry, const Batch& examples) {
    std::map<std::tuple<std::string, Step, Verdict>, std::vector<Batch>> groups;
    for (const Example* example : examples) {
      const std::optional<Outcome> expected = ExpectedOf(*example, entry);
      if (!expected) continue;
      std::vector<Batch>& batches =
          groups[{example->ecosystem, example->seen_by, expected->verdict}];
      if (batches.empty() || batches.back().size() == entry.batch_size) batches.emplace_back();
      batches.back().push_back(example);
    }
    for (const auto& [kind, batches] : groups) {
      for (const Batch& batch : batches) Agrees(entry, batch);
    }
  }

  /// Reports each disagreement.
  bool Agrees(const EntryPoint& entry, const Batch& batch) {
    const Answer answer = entry.ask(world_, batch);
    const bool is_alone = batch.size() == 1;
    const bool is_verdict_right = answer.verdict == ExpectedOf(*batch.front(), entry)->Overall();
    bool are_all_right = true;
    for (const Example* example : batch) {
      const std::string expected = ExpectedOf(*example, entry)->ToString();
      const std::string found = Gravest(answer, *example, is_alone && entry.input != Input::kImage);
      if (is_verdict_right && found == expected) {
        SUCCEED();
      } else if (is_alone) {
        INFO(Abridged(answer.text, 1500));
        FAIL_CHECK(fmt::format("{} of {}: expected {}, got {} with the verdict {}", Cell(entry),
                               example->Spec(), expected, found, answer.verdict));
        are_all_right = false;
      } else {
        // A command may stop at its first refusal.
        are_all_right = Agrees(entry, {example}) && are_all_right;
      }
    }
    if (is_verdict_right || !are_all_right) return are_all_right;
    INFO(Abridged(answer.text, 1500));
    FAIL_CHECK(fmt::format("{} of {} and others: right for each alone, but {} for all together",
                           Cell(entry), batch.front()->Spec(), answer.verdict));
    return false;
  }

  std::string Cell(const EntryPoint& entry) const {
    return fmt::format("[{}, at {}] {}", moment_, NameOf(setting_), entry.name);
  }

  Batch examples_;
  ExampleWorld world_;
  Verdict setting_ = Verdict::kAllow;
  std::set<const Example*> known_;
  std::string moment_;
};

void CheckAgreement(Step step, World::Runtime runtime = World::Runtime::kStandIn) {
  std::map<std::map<Rule, Verdict>, Batch> by_policy;
  for (const Example& example : Examples()) {
    if (example.seen_by == step) by_policy[example.held_rules].push_back(&example);
  }
  REQUIRE_FALSE(by_policy.empty());
  for (const auto& [held_rules, examples] : by_policy) {
    Matrix matrix(examples, runtime);
    matrix.AskBeforeABuild();
    matrix.AskAfterABuild();
  }
}

TEST_CASE("EveryDeclaredRuleHasAnExample") {
  for (const Rule rule : AllRules()) {
    INFO("tests/agreement/example.cc needs an example of " << NameOf(rule));
    CHECK(std::ranges::count(Examples(), rule, &Example::rule) > 0);
  }
}

TEST_CASE("EntryPointsAgreeOnNamesListsMetadataAndLockfiles") {
  CheckAgreement(Step::kLookUp);
}

TEST_CASE("EntryPointsAgreeOnWhatAnArchiveHolds") {
  CheckAgreement(Step::kOpenArchive);
}

TEST_CASE("EntryPointsAgreeOnWhatARepositoryLacks") {
  CheckAgreement(Step::kCompareSource);
}

TEST_CASE("EntryPointsAgreeOnAWholeSet") {
  CheckAgreement(Step::kInstall);
}

TEST_CASE("EntryPointsAgreeOnWhatAScriptDid") {
  if (!World::CanBootVms()) return;
  CheckAgreement(Step::kRunScript, World::Runtime::kReal);
}

TEST_CASE("EntryPointsAgreeOnWhatALoadShowed") {
  if (!World::CanBootVms()) return;
  CheckAgreement(Step::kLoad, World::Runtime::kReal);
}

/// Builds an image with no fault, which all must allow, and then all must refuse it for `reason`.
void CheckRefusalOfImage(const std::function<void(ExampleWorld&)>& spoil, std::string_view reason) {
  ExampleWorld world(World::Runtime::kStandIn);
  const Example example{.ecosystem = "npm", .name = "kit-sound"};
  world.Publish({example.name});
  world.WriteLockfile({&example});
  world.images[example.ecosystem] = world.Build();
  world.Start();
  for (const bool is_spoilt : {false, true}) {
    if (is_spoilt) spoil(world);
    for (const EntryPoint& entry : EntryPoints()) {
      if (entry.input != Input::kImage) continue;
      const Answer answer = entry.ask(world, {&example});
      CAPTURE(entry.name, is_spoilt, answer.text);
      CHECK(answer.verdict == (is_spoilt ? "deny" : "allow"));
      if (is_spoilt) CHECK_CONTAINS(answer.text, reason);
    }
  }
}

TEST_CASE("EntryPointsAgreeOnAnImageWithAChangedByte") {
  const auto spoil = [](ExampleWorld& world) { FlipBit(world.LayerOf(world.images.at("npm"), 1)); };
  CheckRefusalOfImage(spoil, "has changed since it was stored");
}

TEST_CASE("EntryPointsAgreeOnAnImageOfAnUntrustedSigner") {
  const auto spoil = [](ExampleWorld& world) {
    WriteFile(world.home() / "stranger.pub", World().Run({"image", "key"}).out);
    world.SetPolicy("images.trusted_keys", R"(["stranger.pub"])");
    world.SetPolicy("images.require_signature", "true");
    REQUIRE(world.Post("/v1/reload", "{}", world.token()).status == 200);
  };
  CheckRefusalOfImage(spoil, "is not signed by a trusted key");
}

}  // namespace

}  // namespace tidegate::test
