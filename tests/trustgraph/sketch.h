#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/json_reader.h"
#include "core/npm/traits.h"
#include "core/text.h"
#include "support/catch.h"
#include "trustgraph/draft.h"

namespace tidegate::test {

/// A made-up graph of npm packages, each named "name" or "name@version".
class Sketch {
 public:
  /// From words such as ">a", for a direct dependency, and "a>b>c", for a chain.
  explicit Sketch(std::string_view chains = "") {
    for (const std::string_view chain : Words(chains)) {
      const trust::Package* from = nullptr;
      for (const std::string_view name : Words(chain, ">")) {
        trust::Package& package = (*this)[name];
        if (from != nullptr) draft_.Link(*from, package);
        if (from == nullptr && chain.starts_with('>')) package.is_direct = true;
        from = &package;
      }
    }
  }

  trust::Package& operator[](std::string_view release) {
    const auto [name, version] = Cut(release, "@");
    const Subject subject(npm::kEcosystem, std::string(name),
                          version.empty() ? "1" : std::string(version));
    const bool is_new = draft_.Find(subject) == nullptr;
    trust::Package& package = draft_.Add(subject);
    if (is_new) package.is_examined = true;
    return package;
  }

  Sketch& Maintain(std::string_view releases, const std::vector<std::string>& names) {
    for (const std::string_view release : Words(releases))
      (*this)[release].people = {trust::People::Source::kRegistry, names};
    return *this;
  }

  trust::Draft& draft() { return draft_; }
  /// Call once.
  trust::Graph Finish(std::string name = "app") {
    return std::move(draft_).Finish({std::move(name)});
  }

 private:
  trust::Draft draft_;
};

inline JsonDocument Reread(const Json& json) {
  return Must(JsonDocument::Parse(json.Compact()));
}

}  // namespace tidegate::test
