// The command lines of npm, pnpm, yarn and bun.

#include <algorithm>

#include "api/hook/npm_projects.h"
#include "core/npm/spec.h"
#include "core/text.h"

namespace tidegate::hook {
namespace {

#define SHARED_PLAIN_FLAGS                                                                        \
  "-g -D -P -O -E -S -B -f -s -q -y -h -v -d -r -W -T -i --global --save --save-dev --save-prod " \
  "--save-optional --save-peer --save-exact --save-bundle --force --silent --quiet --verbose "    \
  "--yes --no --help --version --json --dry-run --offline --prefer-offline --prefer-online "      \
  "--ignore-scripts --foreground-scripts --production --prod --dev --optional --peer --exact "    \
  "--tilde --caret --legacy-peer-deps --strict-peer-deps --package-lock --package-lock-only "     \
  "--lockfile-only --frozen-lockfile --pure-lockfile --immutable --workspaces -ws "               \
  "--workspace-root "                                                                             \
  "--include-workspace-root --recursive --latest --audit --fund --progress --bun --trust "        \
  "--ignore-engines --ignore-optional --ignore-workspace-root-check --non-interactive "           \
  "--shamefully-hoist --install-links --if-present --unsafe-perm --engine-strict --prefer-dedupe"
#define SHARED_VALUED_FLAGS                                                                       \
  " -C -F --registry --prefix --dir --cwd --package --call --userconfig --globalconfig --config " \
  "--use-yarnrc --cache --cache-dir --cache-folder --store-dir --modules-folder --loglevel "      \
  "--reporter --omit --include --only --tag --before --filter --location --install-strategy "     \
  "--save-prefix --cpu --os --libc --network-timeout --mode --backend --linker --allow-build"

// They disagree on -w, which for pnpm is the root, and on -p and -c, which only runners give
// values.
constexpr KnownFlags kNpmFlags = {SHARED_PLAIN_FLAGS " -p",
                                  SHARED_VALUED_FLAGS " -w --workspace -c", true};
constexpr KnownFlags kNpxFlags = {SHARED_PLAIN_FLAGS, SHARED_VALUED_FLAGS " -w --workspace -c -p",
                                  true};
constexpr KnownFlags kOtherNpmFlags = {SHARED_PLAIN_FLAGS " -w -p -L --workspace",
                                       SHARED_VALUED_FLAGS, true};
#undef SHARED_PLAIN_FLAGS
#undef SHARED_VALUED_FLAGS

constexpr std::string_view kAddVerbs =
    "install i in ins inst insta instal isnt isnta isntal isntall add a install-test it";
constexpr std::string_view kCleanVerbs =
    "ci clean-install ic install-clean isntall-clean install-ci-test cit clean-install-test sit";
constexpr std::string_view kUpdateVerbs = "update u up upd upgrade udpate";
constexpr std::string_view kCreateVerbs = "init innit create c";

/// npm also takes a command in camel case, or by any prefix that only it has. It refuses a prefix
/// of several, so it does no harm to read that as one of them.
std::string NpmVerbFor(std::string_view given) {
  std::string verb;
  for (const char c : given)
    verb += c >= 'A' && c <= 'Z' ? "-" + ToLower({&c, 1}) : std::string(1, c);
  if (verb.size() < 2) return verb;
  for (const std::string_view full :
       {"install", "install-test",  "install-ci-test", "install-clean",
        "isntall", "isntall-clean", "clean-install",   "clean-install-test",
        "update",  "upgrade",       "udpate",          "exec",
        "create",  "init",          "innit",           "link",
        "config",  "sit",           "audit",           "pkg"}) {
    if (full.starts_with(verb)) return std::string(full);
  }
  return verb;
}

/// "vite@5" is "create-vite@5", and "@scope" is "@scope/create".
std::string InitializerOf(const std::string& name) {
  if (!name.starts_with('@')) return Contains(Cut(name, "@").first, "/") ? name : "create-" + name;
  const std::size_t end = std::min(name.find_first_of("/@", 1), name.size());
  const bool has_name = end < name.size() && name[end] == '/';
  return name.substr(0, end) +
         (has_name ? "/create-" + name.substr(end + 1) : "/create" + name.substr(end));
}

bool IsRegistryKey(std::string_view key) {
  const std::string lower = ToLower(key);
  return lower.ends_with("registry") || lower.ends_with("registryserver");
}

class NpmCommandLine {
 public:
  NpmCommandLine(InstallFinder& finder, std::string_view installer, WordSpan words)
      : finder_(finder),
        installer_(installer),
        arguments_(words, installer == "npm" ? kNpmFlags : kOtherNpmFlags) {}

  Status Follow() {
    const std::string verbs = fmt::format("{} {} {} {} exec x dlx link config", kAddVerbs,
                                          kCleanVerbs, kUpdateVerbs, kCreateVerbs);
    std::string verb = TRY(ReadVerb(arguments_, verbs));
    const bool is_npm = installer_ == "npm";
    if (is_npm) verb = NpmVerbFor(verb);
    if (installer_ == "yarn" && verb == "workspace") arguments_.NextOperand();
    if (!is_npm && IsAmong(verb, "workspace global recursive"))
      verb = TRY(ReadVerb(arguments_, verbs));
    if (verb.empty()) return installer_ == "yarn" ? Install() : Ok{};
    return FollowVerb(verb);
  }

  Status Run(bool prefers_installed) {
    arguments_.Expect(kNpxFlags);
    const WordSpan command = arguments_.UpToOperand();
    return Run(prefers_installed, {command.begin(), command.end()});
  }

 private:
  Status FollowVerb(const std::string& verb) {
    const bool is_npm = installer_ == "npm";
    if (IsAmong(verb, kAddVerbs) || IsAmong(verb, kCleanVerbs)) return Install();
    if (IsAmong(verb, kUpdateVerbs)) return Update();
    if (is_npm && verb == "audit") return ReadsAs("fix") ? Update() : Ok{};
    if (is_npm && IsAmong(verb, "link ln")) return Install();
    if (verb == "config" || (verb == "c" && installer_ != "bun"))
      return ReadsAs("set") ? Configure() : Ok{};
    if (verb == "set") return Configure();
    if (verb == "pkg" && ReadsAs("set")) NoteDependencyEdits();
    if (verb == "create" || (IsAmong(verb, kCreateVerbs) && (is_npm || verb == "c")))
      return Create();
    return FollowRunner(verb);
  }

  Status FollowRunner(const std::string& verb) {
    if (verb == "dlx") return Run(false);
    // Unlike npx, `npm exec` takes its own flags after the command too.
    if (installer_ == "npm" && IsAmong(verb, "exec x")) return Run(true, arguments_.AllOperands());
    if (verb == "x") return Run(true);
    return verb == "exec" ? finder_.FollowCommand(arguments_.UpToOperand()) : Ok{};
  }

  bool ReadsAs(std::string_view operand) {
    return arguments_.NextOperand().value_or(Word()).text == operand;
  }

  Status ApplyFlags() {
    TRY(CheckFlagsAreClear(arguments_));
    for (const Flag& flag : arguments_.flags()) {
      if (flag.name.starts_with("--no-")) continue;
      if (IsRegistryKey(flag.name)) TRY(finder_.AddRegistry(flag.value));
      if (IsAmong(flag.name, "--userconfig --globalconfig --use-yarnrc --config")) {
        return Error(Code::kBadInput, "{} can change the registry", flag.name).Hint("leave it out");
      }
    }
    finder_.MoveTo(arguments_.ValuesOf("--prefix --dir --cwd -C"));
    return Ok{};
  }

  /// An installer ignores another's flag for this, and installs.
  bool OnlyLocks() const {
    return installer_ != "yarn" &&
           arguments_.IsOn(installer_ == "npm" ? "--package-lock-only" : "--lockfile-only");
  }

  bool RefusesToFetch() const {
    return arguments_.IsOn(installer_ == "npm" ? "--no" : "--no --no-install") &&
           !arguments_.Has("-y --yes");
  }

  Status Install() {
    const std::vector<Word> packages = arguments_.AllOperands();
    if (packages.empty() && arguments_.IsOn("-h --help -v --version")) return Ok{};
    TRY(ApplyFlags());
    if (packages.empty()) {
      // It fetches no archive, and is how a lockfile is made fit to be vetted.
      if (OnlyLocks()) return Ok{};
      return AddNpmProject(finder_, installer_);
    }
    for (const Word& package : packages) TRY(AddNpmPackage(finder_, package));
    return Ok{};
  }

  Status Update() {
    const std::vector<Word> names = arguments_.AllOperands();
    TRY(ApplyFlags());
    return AddNpmUpdates(finder_, names);
  }

  Status Create() {
    const std::optional<Word> name = arguments_.NextOperand();
    if (!name) return Ok{};
    TRY(ApplyFlags());
    // The flags after the initializer's name are mostly its own, and cannot change that name.
    arguments_.AllOperands();
    for (const Flag& flag : arguments_.flags()) {
      if (IsRegistryKey(flag.name)) TRY(finder_.AddRegistry(flag.value));
    }
    return AddNpmPackage(finder_, {InitializerOf(TRY(TextOf(*name)))});
  }

  Status Run(bool prefers_installed, const std::vector<Word>& command) {
    std::vector<Word> packages = arguments_.ValuesOf("-p --package");
    const std::vector<Word> scripts = arguments_.ValuesOf("-c --call");
    if (packages.empty() && !command.empty()) packages.push_back(command[0]);
    if (packages.empty() && scripts.empty()) return Ok{};
    TRY(ApplyFlags());
    for (const Word& package : packages) {
      const bool is_here = prefers_installed && IsInstalledCommand(finder_, package.text);
      if (!is_here && !RefusesToFetch()) TRY(AddNpmPackage(finder_, package));
    }
    for (const Word& script : scripts) TRY(finder_.FollowScript(script.text));
    return finder_.FollowCommand(command);
  }

  Status Configure() {
    const std::vector<Word> operands = arguments_.AllOperands();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto [key, value] = Cut(operands[i].text, "=");
      const bool is_pair = key.size() < operands[i].text.size();
      if (is_pair || ++i < operands.size()) {
        const Word url = is_pair ? Word{std::string(value), operands[i].is_known} : operands[i];
        if (IsRegistryKey(key) || Contains(key, "$")) TRY(finder_.AddRegistry(url));
      }
    }
    return Ok{};
  }

  void NoteDependencyEdits() {
    for (const Word& operand : arguments_.AllOperands()) {
      if (Contains(operand.text, "ependencies")) finder_.NoteEdit("package.json");
    }
  }

  InstallFinder& finder_;
  std::string_view installer_;
  Arguments arguments_;
};

}  // namespace

Result<bool> FollowNpmInstaller(InstallFinder& finder, std::string_view program, WordSpan words) {
  if (program == "yarnpkg") program = "yarn";
  if (IsAmong(program, "npm pnpm yarn bun")) {
    TRY(NpmCommandLine(finder, program, words).Follow());
  } else if (IsAmong(program, "npx bunx pnpx")) {
    TRY(NpmCommandLine(finder, program, words).Run(program != "pnpx"));
  } else {
    return false;
  }
  return true;
}

}  // namespace tidegate::hook
