#pragma once

// The snippets in these tests are only ever read, and name no real host.

#include <map>
#include <string>
#include <vector>

#include "support/catch.h"
#include "verifier/code/code_facts.h"

namespace tidegate::test {

using CodeFiles = std::map<std::string, std::string>;

inline CodeFacts FactsOfCode(const CodeFiles& files) {
  std::map<std::string, Content> contents;
  for (const auto& [path, text] : files) contents[path] = Content(text);
  return Must(ReadCode(contents));
}

/// The gravest concern as "weight: deed", or "none".
inline std::string Gravest(const std::vector<CodeConcern>& concerns) {
  constexpr const char* kWeights[] = {"notable: ", "suspicious: ", "secrets: "};
  if (concerns.empty()) return "none";
  return kWeights[static_cast<int>(concerns[0].weight)] + concerns[0].deed;
}

inline std::string GravestGain(const CodeFiles& before, const CodeFiles& now) {
  const CodeFacts old = FactsOfCode(before);
  return Gravest(CompareCode(FactsOfCode(now), &old, "1.0.0"));
}

inline std::string GravestAlone(const CodeFiles& files) {
  return Gravest(CompareCode(FactsOfCode(files), nullptr, ""));
}

/// Checks what each snippet gains over an honest client of the network: in a small package, where
/// all is followed, and in a large one, where only leads are.
inline void CheckGains(const std::string& path, const std::string& expected,
                       const std::vector<std::string>& snippets) {
  const bool is_python = path.ends_with(".py");
  CodeFiles before = {{"client.js", "exports.get = (p) => fetch('https://api.example/' + p);"}};
  std::string padding;
  for (int i = 0; i < 2000; ++i) {
    const std::string name = "pad" + std::to_string(i);
    padding += is_python ? "\ndef " + name + "(a, b):\n    return a + b\n"
                         : "\nfunction " + name + "(a, b) { return a + b; }";
  }
  for (const std::string& snippet : snippets) {
    for (const bool is_large : {false, true}) {
      INFO(snippet << (is_large ? "\nin a large package" : ""));
      CodeFiles now = before;
      now[path] = is_large ? snippet + padding : snippet;
      CHECK_CONTAINS(GravestGain(before, now), expected);
    }
  }
}

}  // namespace tidegate::test
