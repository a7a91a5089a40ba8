#include "resolver/npm/resolve/lock_writer.h"

#include <algorithm>
#include <array>

#include "core/json_writer.h"
#include "core/npm/collation.h"
#include "core/tree_path.h"

namespace tidegate::npm {
namespace {

using Kind = Dependency::Kind;

constexpr auto kLeadingKeys =
    std::to_array<std::string_view>({"name", "version", "lockfileVersion", "resolved", "integrity",
                                     "requires", "packages", "dependencies"});
constexpr auto kCopiedKeys = std::to_array<std::string_view>(
    {"peerDependencies", "peerDependenciesMeta", "optionalDependencies", "engines", "os", "cpu",
     "libc", "deprecated", "workspaces"});
/// These depend on where a package lies, so they are never taken from an earlier lockfile.
constexpr auto kPlaceKeys = std::to_array<std::string_view>(
    {"name", "dev", "optional", "devOptional", "peer", "extraneous", "inBundle"});

/// An object in npm's order: plain values before objects, and in each part a few keys first.
class Table {
 public:
  /// A key that is set twice keeps its last value, as in JavaScript.
  void Set(std::string_view key, Json value, bool is_object = false) {
    const auto rank = std::ranges::find(kLeadingKeys, key) - kLeadingKeys.begin();
    members_.push_back({{is_object, rank}, key, std::move(value)});
  }
  void Set(std::string_view key, Table table) { Set(key, std::move(table).ToJson(), true); }
  void Copy(std::string_view key, JsonView value) { Set(key, Sorted(value), value.IsObject()); }
  bool empty() const { return members_.empty(); }

  Json ToJson() && {
    std::ranges::stable_sort(members_, [](const Member& a, const Member& b) {
      return a.rank != b.rank ? a.rank < b.rank : EnglishOrder()(a.key, b.key);
    });
    Json object = Json::Object();
    for (std::size_t i = 0; i < members_.size(); ++i) {
      if (i + 1 < members_.size() && members_[i].key == members_[i + 1].key) continue;
      object.Add(members_[i].key, std::move(members_[i].value));
    }
    return object;
  }

 private:
  struct Member {
    std::pair<bool, std::ptrdiff_t> rank;
    std::string_view key;
    Json value;
  };

  static Json Sorted(JsonView value) {
    if (value.IsArray()) {
      Json array = Json::Array();
      for (const JsonView item : value.Items()) array.Push(Sorted(item));
      return array;
    }
    if (!value.IsObject()) return Json(value);
    Table table;
    for (const auto& [key, member] : value.Members()) table.Copy(key, member);
    return std::move(table).ToJson();
  }

  std::vector<Member> members_;
};

bool SaysSomething(JsonView value) {
  return value.IsTrue() || !value.String().value_or("").empty() || !value.Members().empty() ||
         !value.Items().empty();
}

void AddDependencies(const Package& package, Table& entry) {
  Table regular;
  Table optional;
  const JsonView also_optional = package.record["optionalDependencies"];
  for (const auto& [name, spec] : package.record["dependencies"].Members()) {
    if (!also_optional[name]) regular.Copy(name, spec);
  }
  // An entry of a shrinkwrap of version 1 has no record.
  if (!package.record) {
    for (const auto& [name, declared] : package.manifest.dependencies) {
      (declared.IsOptional() ? optional : regular).Set(name, declared.spec);
    }
  }
  if (!regular.empty()) entry.Set("dependencies", std::move(regular));
  if (!optional.empty()) entry.Set("optionalDependencies", std::move(optional));
}

void AddFields(const Package& package, Table& entry) {
  const JsonView record = package.record;
  const auto copy = [&](std::string_view key, JsonView value) {
    if (SaysSomething(value)) entry.Copy(key, value);
  };
  if (!package.manifest.version.empty()) entry.Set("version", package.manifest.version);
  if (!package.resolved.empty()) entry.Set("resolved", package.resolved);
  for (const std::string_view key : kCopiedKeys) copy(key, record[key]);
  copy("license", record["license"]["type"] ? record["license"]["type"] : record["license"]);
  if (const auto url = record["funding"].String(); url && !url->empty()) {
    entry.Set("funding", Json::Object({{"url", *url}}), true);
  } else {
    copy("funding", record["funding"]);
  }
  AddDependencies(package, entry);
  if (!package.manifest.bundled.empty()) entry.Set("bundleDependencies", package.manifest.bundled);
  Table bins;
  for (const auto& [command, path] : package.manifest.bins) bins.Set(command, path);
  if (!bins.empty()) entry.Set("bin", std::move(bins));
  const JsonView scripts = record["scripts"];
  if (record["hasInstallScript"].IsTrue() || SaysSomething(scripts["preinstall"]) ||
      SaysSomething(scripts["install"]) || SaysSomething(scripts["postinstall"])) {
    entry.Set("hasInstallScript", true);
  }
  if (package.has_shrinkwrap) entry.Set("hasShrinkwrap", true);
}

/// A package is "dev" if every way to it takes a development dependency, and so on.
class Flags {
 public:
  explicit Flags(Graph& tree)
      : all_(tree.Reach([](const Need&) { return true; })),
        not_dev_(tree.Reach([](const Need& need) { return !IsDev(need); })),
        not_optional_(tree.Reach([](const Need& need) { return !need.declared->IsOptional(); })),
        neither_(tree.Reach(
            [](const Need& need) { return !IsDev(need) && !need.declared->IsOptional(); })),
        not_peer_(tree.Reach([](const Need& need) { return !need.IsPeer(); })),
        in_projects_bundle_(tree.Reach([](const Need& need) {
          return !need.from->path.empty() ||
                 std::ranges::count(need.from->package->manifest.bundled, need.name) > 0;
        })) {}

  void AddTo(Table& entry, const Node& node) const {
    if (node.is_bundled || (!node.is_project && in_projects_bundle_.Has(&node))) {
      entry.Set("inBundle", true);
    }
    if (!all_.Has(&node)) return entry.Set("extraneous", true);
    const bool dev = !not_dev_.Has(&node);
    const bool optional = !not_optional_.Has(&node);
    if (dev) entry.Set("dev", true);
    if (optional) entry.Set("optional", true);
    if (!dev && !optional && !neither_.Has(&node)) entry.Set("devOptional", true);
    if (!not_peer_.Has(&node)) entry.Set("peer", true);
  }

 private:
  static bool IsDev(const Need& need) { return need.declared->kind == Kind::kDev; }

  NodeSet all_;
  NodeSet not_dev_;
  NodeSet not_optional_;
  NodeSet neither_;
  NodeSet not_peer_;
  NodeSet in_projects_bundle_;
};

/// The name that npm assumes for a package in that folder.
std::string NameFromPath(std::string_view path) {
  const std::string_view above = BaseName(ParentOf(path));
  return JoinPath(above.starts_with('@') ? above : "", BaseName(path));
}

Table EntryOf(const Node& node, const Flags& flags) {
  Table entry;
  if (node.link != nullptr) {
    entry.Set("resolved", node.link->path);
    entry.Set("link", true);
    return entry;
  }
  const Package& package = *node.package;
  const std::string& name = package.manifest.name;
  if (!name.empty() && name != NameFromPath(node.path)) entry.Set("name", name);
  flags.AddTo(entry, node);
  if (package.record_is_lock_entry) {
    for (const auto& [key, value] : package.record.Members()) {
      if (std::ranges::count(kPlaceKeys, key) == 0) entry.Copy(key, value);
    }
  } else {
    AddFields(package, entry);
  }
  if (!package.integrity.empty()) entry.Set("integrity", package.integrity);
  const JsonView development = package.record["devDependencies"];
  if (node.is_project && SaysSomething(development)) entry.Copy("devDependencies", development);
  return entry;
}

}  // namespace

std::string WritePackageLock(Graph& tree, const std::string& name) {
  const Flags flags(tree);
  Table packages;
  for (const Node& node : tree.nodes()) {
    if (node.is_placed) packages.Set(node.path, EntryOf(node, flags));
  }
  Table lock;
  const std::string& version = tree.root().package->manifest.version;
  if (!name.empty()) lock.Set("name", name);
  if (!version.empty()) lock.Set("version", version);
  lock.Set("lockfileVersion", 3);
  lock.Set("requires", true);
  lock.Set("packages", std::move(packages));
  return std::move(lock).ToJson().Pretty();
}

}  // namespace tidegate::npm
