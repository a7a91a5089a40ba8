#include "resolver/npm/lockfiles/lock_graph.h"

#include <algorithm>
#include <random>

#include "support/catch.h"

namespace tidegate::test {
namespace {

using npm::Dependency;
using npm::LockEntry;
using npm::LockGraph;
using npm::LockTree;

LockGraph::Node& AddRelease(LockGraph& graph, std::string name, std::string version) {
  return graph.Add({.manifest = {.name = std::move(name), .version = std::move(version)}});
}

void Depend(LockGraph::Node& from, const LockGraph::Node& to,
            Dependency::Kind kind = Dependency::Kind::kRegular) {
  from.edges[to.entry.manifest.name] = &to;
  from.entry.manifest.dependencies[to.entry.manifest.name] = {to.entry.manifest.version, kind};
}

TEST_CASE("EveryPackageOfARandomGraphSeesExactlyItsLockedVersions") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    INFO("seed " << seed);
    std::mt19937 random(seed);
    LockGraph graph;
    std::vector<LockGraph::Node*> releases;
    releases.reserve(14);
    for (int i = 0; i < 14; ++i) {
      releases.push_back(&AddRelease(graph, fmt::format("p{}", i % 6), std::to_string(i)));
    }
    const auto any = [&]() -> auto& { return *releases[random() % releases.size()]; };
    for (const char* folder : {"", "a", "a/b", "a-c", "", "a/b"})
      Depend(graph.Folder(folder), any());
    for (int i = 0; i < 30; ++i) {
      LockGraph::Node& from = any();
      Depend(from, any(), i % 4 == 0 ? Dependency::Kind::kPeer : Dependency::Kind::kRegular);
    }
    LockTree tree;
    Must(LayOut(graph, tree));
    std::vector<std::string> wrong;
    for (const auto& [path, entry] : tree.entries) {
      if (entry.left_out) continue;
      for (const npm::Edge& edge : tree.EdgesFrom(path)) {
        if (tree.Follow(edge.to)->manifest.version != edge.dependency->spec) wrong.push_back(path);
      }
    }
    CAPTURE(wrong);
    REQUIRE(wrong.empty());
  }
}

TEST_CASE("CycleThroughTwoVersionsEndsInALink") {
  LockGraph graph;
  LockGraph::Node* last = &graph.Folder("");
  for (const auto& [name, version] : {std::pair("a", "1"), {"b", "1"}, {"a", "2"}, {"b", "2"}}) {
    LockGraph::Node& next = AddRelease(graph, name, version);
    Depend(*last, next);
    last = &next;
  }
  Depend(*last, graph.nodes()[1]);
  LockTree tree;
  Must(LayOut(graph, tree));
  CHECK(std::ranges::count(tree.entries, LockEntry::Kind::kLink,
                           [](const auto& each) { return each.second.kind; }) == 1);
}

TEST_CASE("PluginSharesTheCopyOfAPeerThatItsDependantHas") {
  for (const bool is_pinned : {true, false}) {
    LockGraph graph;
    LockGraph::Node& app = AddRelease(graph, "app", "1");
    LockGraph::Node& plugin = AddRelease(graph, "plugin", "1");
    LockGraph::Node& old_view = AddRelease(graph, "view", "1");
    Depend(graph.Folder(""), app);
    Depend(graph.Folder(""), AddRelease(graph, "view", "2"));
    Depend(app, plugin);
    Depend(app, old_view);
    Depend(plugin, old_view, Dependency::Kind::kPeer);
    if (!is_pinned) plugin.edges.clear();
    LockTree tree;
    Must(LayOut(graph, tree));
    CHECK(tree.Resolve(tree.Resolve("node_modules/app", "plugin"), "view") ==
          "node_modules/app/node_modules/view");
  }
}

}  // namespace
}  // namespace tidegate::test
