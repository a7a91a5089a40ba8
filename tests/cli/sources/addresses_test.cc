// How lockfiles spell a source. Nothing here is fetched.

#include "core/text.h"
#include "resolver/npm/lockfiles/locations.h"
#include "resolver/npm/pinned_sources.h"
#include "resolver/pypi/formats/source_pin.h"
#include "support/catch.h"

namespace tidegate::test {
namespace {

using Spellings = std::vector<std::pair<std::string, std::string>>;

/// "<c>" stands for a commit, and "<h>" for a SHA-256.
std::string WithPins(std::string_view text) {
  return ReplaceAll(ReplaceAll(text, "<c>", std::string(40, 'c')), "<h>", std::string(64, 'a'));
}

TEST_CASE("EachJavaScriptSpellingOfACommitGivesOneHttpsAddress") {
  const std::string on_forge = "git+https://forge.example/team/kit.git@<c>";
  const std::string on_github = "git+https://github.com/team/kit.git@<c>";
  for (const auto& [spelled, expected] :
       Spellings{{"git+https://token@forge.example/team/kit.git#<c>", on_forge},
                 {"git+ssh://git@forge.example/team/kit.git#<c>", on_forge},
                 {"git+ssh://git@forge.example:2222/team/kit.git#<c>", on_forge},
                 {"ssh://git@forge.example:team/kit.git#commit=<c>", on_forge},
                 {"git@forge.example:team/kit.git#<c>", on_forge},
                 {"git://forge.example/team/kit.git#<c>", on_forge},
                 {"https://forge.example/team/kit.git#commit=<c>", on_forge},
                 {"git+https://forge.example/team/kit.git#<c>&path:/sub/a", on_forge + "#sub/a"},
                 {"github:team/kit#<c>", on_github},
                 {"https://codeload.github.com/team/kit/tar.gz/<c>", on_github},
                 {"git+https://forge.example/team/kit.git#main", ""},
                 {"git+https://forge.example/team/kit.git#ccccccc", ""},
                 {"git+https://forge.example/team/kit.git#<c>&path:../a", ""},
                 {"https://forge.example/team/kit.git#workspace=a&commit=<c>", ""},
                 {"git+https://forge.example/team/../kit.git#<c>", ""},
                 {"git+file:///srv/kit.git#<c>", ""},
                 {"https://files.example/kit.tgz", ""}}) {
    INFO(spelled);
    npm::LockEntry entry;
    npm::Refuse(entry, WithPins(spelled));
    const std::optional<PinnedSource> source = npm::PinnedSourceOf(entry);
    CHECK((source ? source->WithCommit() : "") == WithPins(expected));
  }
}

TEST_CASE("EachPythonSpellingOfASourceGivesItsPin") {
  const std::string on_forge = "git+https://forge.example/kit.git@<c>";
  for (const auto& [spelled, expected] : Spellings{
           {"git+https://user:word@forge.example/kit.git@<c>#egg=kit", on_forge},
           {"git+ssh://git@forge.example/kit.git@<c>#subdirectory=a", on_forge + "#a"},
           {"git+https://forge.example/kit.git?subdirectory=a%2Fb&rev=v1#<c>", on_forge + "#a/b"},
           {"https://files.example/kit-1.0.zip#sha256=<h>", "https://files.example/kit-1.0.zip"},
           {"git+https://forge.example/kit.git@v1", ""},
           {"https://files.example/kit-1.0.zip#sha1=<c>", ""},
           {"https://files.example/kit-1.0.zip?token=1#sha256=<h>", ""}}) {
    INFO(spelled);
    const std::optional<PinnedSource> source =
        pypi::formats::SourcePin::Of(WithPins(spelled), spelled.starts_with("git+")).Source();
    CHECK((source ? source->WithCommit() : "") == WithPins(expected));
  }
}

}  // namespace
}  // namespace tidegate::test
