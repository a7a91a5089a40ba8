#include "api/hook/installs.h"

#include <algorithm>

#include "core/text.h"
#include "support/catch.h"
#include "support/temp_dir.h"

namespace tidegate::test {
namespace {

/// The specs, "@file" for each project, "=url" for each registry that the command names and "?" for
/// each doubt, or else "unreadable".
std::string Found(std::string_view script, const Path& folder) {
  const Result<hook::Installs> installs = hook::FindInstalls(script, folder);
  if (!installs) return "unreadable";
  std::vector<std::string> items;
  std::vector<hook::ChosenRegistry> registries = installs->registries;
  for (const hook::Install& install : installs->list) {
    items.insert(items.end(), install.specs.begin(), install.specs.end());
    if (!install.project.empty())
      items.push_back("@" + install.project.lexically_relative(folder).string());
    registries.insert(registries.end(), install.registries.begin(), install.registries.end());
  }
  for (const hook::ChosenRegistry& registry : registries) {
    if (registry.origin.empty()) items.push_back("=" + registry.url);
  }
  items.resize(items.size() + installs->doubts.size(), "?");
  items.erase(std::ranges::unique(items).begin(), items.end());
  return Join(items, " ");
}

using Scripts = std::initializer_list<std::string_view>;

void CheckEachFinds(std::string_view expected, Scripts scripts, const TempDir& folder = TempDir()) {
  for (const std::string_view script : scripts) {
    CAPTURE(script);
    CHECK(Found(script, folder.path()) == expected);
  }
}

TEST_CASE("HookFindsAnInstallWhereverTheShellWouldRunIt") {
  CheckEachFinds("npm:a",
                 {"true && npm i a",
                  "false || npm i a",
                  "ls; npm i a &",
                  "ls\r\nnpm i a\r\n",
                  "yes | npm i a | tail -3",
                  "(npm i a)",
                  "{ npm i a; }",
                  "! npm i a",
                  "echo $(npm i a)",
                  R"sh(echo "x $(npm i "a") y")sh",
                  "echo `npm i a`",
                  "x=$(npm i a)",
                  "echo ${x:-$(npm i a)}",
                  "diff <(npm i a) b",
                  "echo $((1 + $(npm i a)))",
                  "npm i a 2>&1 >log",
                  ">log npm i a &>/dev/null",
                  "A=1 B='x y' npm i a",
                  "npm \\\n i a # npm i b",
                  R"(n'p'"m" \i a)",
                  R"($'\x6epm' i a)",
                  "/usr/bin/npm i a",
                  "if true; then npm i a; fi",
                  "for i in 1 2; do npm i a; done",
                  "for ((i=0;i<2;i++)); do npm i a; done",
                  "while read x; do npm i a; done <f",
                  "case $x in b|c) ls;; (*) npm i a;; esac",
                  "echo $(case x in x) npm i a;; esac)",
                  "f() { npm i a; }; f",
                  "function f { npm i a; }",
                  "[[ -f x && ( y < z ) ]] && npm i a",
                  "((npm i a) )",
                  "x=(1 2); npm i a",
                  "cat <<EOF\n$(npm i a)\nEOF",
                  "cat <<-'EOF' >f\n\tit's\n\tEOF\nnpm i a",
                  "bash <<EOF\nnpm i a\nEOF",
                  "sh <<< 'npm i a'",
                  "sh -c 'npm i a'",
                  R"(bash -lc "cd . && bash -o pipefail -c 'npm i a'")",
                  "eval npm i a",
                  "sudo -E -u me env -i A=1 nohup time -p timeout -k 1 60 nice -n 5 npm i a",
                  "command npm i a",
                  "exec npm i a",
                  "env -S 'npm i' a",
                  "su me -c 'npm i a'",
                  "time { npm i a; }",
                  "find . -exec npm i a \\;",
                  "trap 'npm i a' EXIT",
                  "corepack pnpm@9 add a",
                  "flock --wait 5 f npm i a",
                  "sudo --preserve-env timeout --foreground 9 nice -10 npm i a",
                  "bash +x -c 'npm i a'",
                  "bash --login +o posix -c 'npm i a'",
                  "watch -n 1 'npm i' a",
                  "watch -x sh -c 'npm i a'",
                  "echo b\r#; npm i a",
                  "echo b \r#; npm i a"});
}

TEST_CASE("HookPassesCommandsThatOnlyMentionAnInstall") {
  CheckEachFinds("",
                 {"",
                  "ls -la",
                  "echo npm install a",
                  "echo '$(npm i a)'",
                  "grep -r 'pip install a' . | sort",
                  "# npm i a",
                  "git commit -m \"$(cat <<'EOF'\nDon't run (npm install a\n`npm i b`\nEOF\n)\"",
                  "cat > notes.md <<EOF\nnpm install a\nEOF",
                  "command -v npm",
                  "which pip",
                  "npm test",
                  "npm run install",
                  "npm run build -- --mode install",
                  "npm --version",
                  "npm init -y",
                  "npm view a",
                  "npm config get registry",
                  "npm uninstall a",
                  "npm audit",
                  "yarn build",
                  "yarn --version",
                  "pnpm exec tsc",
                  "bun test",
                  "pip list",
                  "pip uninstall -y a",
                  "pip install --help",
                  "python -m pytest",
                  "python -c 'import pip'",
                  "uv venv",
                  "uv run pytest",
                  "poetry show",
                  "npm install --package-lock-only",
                  "$EDITOR notes",
                  "echo ls | sh",
                  "npm test; echo ls | sh",
                  "npx --no-install a",
                  "echo 'unclosed",
                  "sudo --unheard-of ls",
                  "zsh -dfc ls",
                  "watch npm test",
                  "apt-cache search a",
                  "source $(poetry env info --path)/bin/activate"});
}

TEST_CASE("HookKnowsEachInstallersWays") {
  CheckEachFinds("npm:a", {"npm install a",
                           "npm add -D a",
                           "npm isntall a",
                           "npm it a",
                           "npm installTest a",
                           "npm --silent i -g a",
                           "npm i --omit dev -w web a",
                           "npm i --no-fund -- a",
                           "npm --color always install a",
                           "npm --audit false install a",
                           "npm --no-audit true install a",
                           "npm -gD true install --fund=false a",
                           "npm --color=always i a",
                           "npx --no-install=false a",
                           "npx --no --yes a",
                           "npm exec --no-install a",
                           "npm exec a",
                           "npm x --package=a -- b c",
                           "npm update a",
                           "npm ud a",
                           "npx -y a --unheard-of b",
                           "npx -p a -c 'b c'",
                           "pnpm add -w a",
                           "pnpm --filter web add a",
                           "pnpm dlx a b",
                           "pnpx a",
                           "yarn add --dev a",
                           "yarn global add a",
                           "yarn workspace web add a",

                           "bun add -d a",
                           "bun x a",
                           "bunx --bun a"});
  CheckEachFinds("npm:create-a@5",
                 {"npm create a@5 app -- --template b", "npm init -y a@5", "npm cr a@5",
                  "yarn create a@5", "pnpm create a@5", "bun create a@5"});
  CheckEachFinds("npm:@s/create", {"npm init @s"});
  CheckEachFinds("npm:@s/create-b@1", {"npm init @s/b@1"});
  CheckEachFinds("npm:a@latest", {"yarn dlx a"});
  CheckEachFinds("npm:a ?", {"npm i a --unheard-of", "npm i --unheard-of=1 --no-such -- a"});
  CheckEachFinds("pypi:a pypi:b", {"for p in a b; do pip install $p; done"});
  CheckEachFinds("npm:pnpm npm:a", {"npx pnpm add a"});
  CheckEachFinds("pypi:a", {"pip install a",
                            "pip3.12 -q install -qU --target lib a",
                            "\"$VENV/bin/pip\" install a",
                            "pip download a",
                            "python3 -I -m pip install a",
                            "python -mpip install a",
                            "$PYTHON -m pip install a",
                            "uv pip install --system a",
                            "uv add --dev a",
                            "uv add --group test a",
                            "uv run --with a python x.py --with b",
                            "uv run pip install a",
                            "uv tool install a",
                            "uv tool run a",
                            "uvx a@latest --from b",
                            "uvx --from a b",
                            "poetry add -G dev a",
                            "poetry run pip install a",
                            "pipx install a",
                            "pipx run --spec a b",
                            "pipx inject b a",
                            "pipx runpip b install a"});
  CheckEachFinds("pypi:a[x,y]>=1,<2 pypi:b",
                 {"pip install 'a[x,y]>=1,<2' b", "uvx --with 'a[x,y]>=1,<2' b",
                  "uv run --with 'a[x,y]>=1,<2,b' c"});
  CheckEachFinds("pypi:a>=1.2,<2 pypi:b>=0.2.1,<0.3 pypi:c>=1.2.3,<1.3 pypi:d==3",
                 {"poetry add a@^1.2 b@^0.2.1 c@~1.2.3 d@3"});
}

TEST_CASE("HookSeesAChangedRegistry") {
  CheckEachFinds("npm:a =u",
                 {"npm i a --registry u", "npm --registry=u i a", "npm i --@s:registry=u a",
                  "npx --registry u a", "NPM_CONFIG_REGISTRY=u npm i a",
                  "env npm_config_registry=u pnpm add a"});
  CheckEachFinds(
      "pypi:a =u",
      {"pip install -iu a", "pip install a --extra-index-url u", "pip install -f u a",
       "uv add --index u a", "export PIP_INDEX_URL=u; pip install a", "UV_DEFAULT_INDEX=u uvx a"});
  CheckEachFinds("=u", {"npm config set registry u", "npm set @s:registry=u",
                        "yarn config set npmRegistryServer u",
                        "pip config --user set global.index-url u", "poetry source add mine u"});
}

TEST_CASE("HookRefusesAnInstallThatItCannotRead") {
  CheckEachFinds("unreadable", {"npm i $A",
                                "npm i \"$(cat list)\"",
                                "npm i {a,b}",
                                "npm $VERB a",
                                "npm i --$FLAG",
                                "sh -c \"npm i $A\"",
                                "for p in $L; do pip install $p; done",
                                "for p in a b; do read p; pip install $p; done",
                                R"(for pq in a; do pip install "$p"q; done)",
                                "npm i --mode a",
                                "bun add --tag a",
                                "pnpm dlx -c 'a b'",
                                "cat list | xargs npm i",
                                "xargs -I P npx P <list",
                                "$PM install a",
                                "c='npm i a'; $c",
                                "c='npm i a'; eval \"$c\"",
                                "$(which npm) i a",
                                "npm i user/repo",
                                "npm i https://x.example/a.tgz",
                                "npm i a@git+ssh://git@x.example/a",
                                "pip install git+https://x.example/a",
                                "pip install 'a @ https://x.example/a'",
                                "pip install dist/a.whl",
                                "pip install -r https://x.example/r.txt",
                                "pip install -r missing.txt",
                                "pip install -r /dev/stdin",
                                "npm i --unheard-of a b",
                                "npm --unheard-of x install a",
                                "npm --global=install a",
                                "npm i --no-audit=a",
                                "npm --yes null install a",
                                "sudo --close-from 3 npm i a",
                                "xargs --process-slot-var N npm i a",
                                "zsh -dfc 'npm i a'",
                                "echo npm i a | bash --unheard-of b",
                                "npm i --reg=u a",
                                "pip install --index-u=u a",
                                "npm i --userconfig f a",
                                "PIP_CONFIG_FILE=f pip install a",
                                "echo 'npm i a' | sh",
                                "cat <<EOF | sudo bash\npip install a\nEOF",
                                "{ echo npm i a; echo ls; } | bash -s",
                                "echo npm i a | (sh)",
                                "bash <(echo npm i a)",
                                "source <(echo npm i a)",
                                "npm i 'a",
                                "cd $DIR && npm ci",
                                "git clone x && cd x && npm ci",
                                "jq . a > package.json && npm install",
                                "npm pkg set dependencies.a=1 && npm i"});
}

TEST_CASE("HookFollowsCdToTheProjectThatIsInstalled") {
  const TempDir folder;
  WriteFile(folder / "package.json", R"({"workspaces": ["member"], "dependencies": {"a": "^1"}})");
  WriteFile(folder / "member/package.json", R"({"name": "member"})");
  WriteFile(folder / "web/package.json", "{}");
  WriteFile(folder / "web/package-lock.json", R"({"lockfileVersion": 3, "packages": {"": {}}})");
  WriteFile(folder / "web/src/x", "");
  WriteFile(folder / "py/pyproject.toml", "[project]\nname = 'p'\ndependencies = ['c']");
  WriteFile(folder / "py/uv.lock", "");
  WriteFile(folder / "py/dev.txt", "d");
  WriteFile(folder / "node_modules/.bin/tsc", "");
  CheckEachFinds("@package.json",
                 {"npm i", "yarn", "(cd web); pnpm install", "cd member && bun i",
                  "pushd web; popd; npm i", "cd web; cd -; npm i", "sh -c 'cd web'; npm i"},
                 folder);
  CheckEachFinds("@web/package-lock.json",
                 {"cd web && npm ci", "cd web/src/ && npm i", "npm --prefix web ci",
                  "npm -C web si", "env -C web npm ci"},
                 folder);
  CheckEachFinds("pypi:d",
                 {"pip install -r py/dev.txt", "cd py; uv pip sync dev.txt", "uv add -rpy/dev.txt"},
                 folder);
  CheckEachFinds("@py/uv.lock", {"cd py && uv sync --frozen", "uv run --project py pytest"},
                 folder);
  CheckEachFinds("pypi:setuptools>=40.8.0 pypi:c", {"pip install -e py", "cd py; pip install ."},
                 folder);
  CheckEachFinds("@py/pyproject.toml", {"poetry -C py install"}, folder);
  CheckEachFinds("@package.json", {"npm update", "npm up a", "npm audit fix", "npm aud fix"},
                 folder);
  CheckEachFinds("",
                 {"npx tsc --noEmit", "cd web && npm exec tsc", "cd py && uv run --no-sync pytest"},
                 folder);
  CheckEachFinds("npm:tsc@2", {"npx tsc@2"}, folder);
  CheckEachFinds("", {"npm i --package-lock-only=true", "pnpm i --lockfile-only"}, folder);
  CheckEachFinds("@package.json",
                 {"npm i --package-lock-only=false", "npm i --package-lock-only false",
                  "npm i --package-lock-only --no-package-lock-only", "npm i --lockfile-only",
                  "npm i --help=false"},
                 folder);
}

TEST_CASE("HookFindsWhatAPythonProjectNeedsToBeBuilt") {
  const TempDir folder;
  WriteFile(folder / "pyproject.toml",
            "\xEF\xBB\xBF[build-system]\r\nrequires = ['a>=1', 'b']\r\n");
  CheckEachFinds("pypi:a>=1 pypi:b",
                 {"pip install .", "uv sync", "uv run pytest", "poetry install",
                  "pip install --no-deps -e .", "python -m build"},
                 folder);
  CheckEachFinds("pypi:c", {"pip install --no-deps c"}, folder);
  CheckEachFinds("unreadable", {"cp b pyproject.toml; pip install --no-deps ."}, folder);
  for (const char* list : {"['.']", "['a @ https://x.example/a.whl']", "['a'"}) {
    WriteFile(folder / "pyproject.toml", fmt::format("[build-system]\nrequires = {}", list));
    CheckEachFinds("unreadable", {"pip install .", "pip install --no-deps .", "uv sync"}, folder);
  }
}

TEST_CASE("HookBoundsNestingAndSize") {
  const auto repeated = [](std::string_view text, std::size_t count) {
    return Join(std::vector(count, text), "");
  };
  for (const std::string_view opening :
       {"( ", "$(", "${", "\"$(", "sudo ", "eval ", "xargs ", "$(("}) {
    CheckEachFinds("unreadable", {repeated(opening, 5000) + " npm i a"});
  }
  CheckEachFinds("unreadable", {repeated("true;", 300'000) + "npm i a"});
}

TEST_CASE("HookNeverLosesAnInstallToTextThatIsCutShortAfterIt") {
  const std::string tail =
      R"sh(case "$(a `b` ${c:-$'\x41'} $((1+2)))" in x) f() { d <<E 2>&1 | [[ e ]]; };; esac)sh";
  for (std::size_t size = 0; size <= tail.size(); ++size) {
    const std::string found = Found("npm i a\n" + tail.substr(0, size), "/");
    CAPTURE(size, found);
    CHECK((found == "npm:a" || found == "unreadable"));
  }
}

TEST_CASE("HookReadsApt") {
  CheckEachFinds("deb:jq deb:g++=4:14*",
                 {"apt install jq g++=4:14*", "apt-get -qq -y install jq:amd64 'g++=4:14*' vim-",
                  "sudo apt-get update && sudo -E DEBIAN_FRONTEND=noninteractive apt-get install "
                  "-yq --no-install-recommends -o Dpkg::Use-Pty=0 jq \\\n 'g++=4:14*' >/dev/null",
                  "su -c 'apt reinstall --yes jq \"g++=4:14*\"'"});
  CheckEachFinds(
      "deb:jq ?",
      {"apt install jq ./own.deb", "apt install jq vim/sid", "apt install jq vim:i386",
       "apt install jq 'vim*'", "apt install jq $MORE", "apt install -t sid jq",
       "apt install -o Dir::Etc::SourceList=a jq", "apt install jq --install-suggests",
       "apt install jq --allow-unauthenticated", "add-apt-repository -y ppa:a/b && apt install jq",
       "echo deb a | tee /etc/apt/sources.list.d/a.list; apt install jq"});
  CheckEachFinds("?", {"apt-get -f install", "apt upgrade", "apt-get build-dep jq",
                       "apt --new-flag a install jq", "aptitude install jq"});
  CheckEachFinds("", {"apt-get update", "apt remove jq", "apt install --help", "apt show jq"});
  CheckEachFinds("unreadable", {"$SUDO apt-get install jq", "echo apt install jq | sh"});
}

}  // namespace
}  // namespace tidegate::test
