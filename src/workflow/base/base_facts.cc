#include "workflow/base/base_facts.h"

#include <array>
#include <utility>

#include "core/debian/traits.h"
#include "core/json_reader.h"
#include "core/json_writer.h"

namespace tidegate {
namespace {

constexpr std::array<std::pair<const char*, std::string Target::*>, 5> kTargetFields = {{
    {"libc", &Target::libc},
    {"glibc_version", &Target::glibc_version},
    {"node_version", &Target::node_version},
    {"npm_version", &Target::node_installer_version},
    {"python_version", &Target::python_version},
}};

constexpr std::array<std::pair<const char*, std::string RuntimeLayout::*>, 8> kLayoutFields = {{
    {"search_path", &RuntimeLayout::search_path},
    {"node", &RuntimeLayout::node},
    {"npm", &RuntimeLayout::npm},
    {"node_gyp", &RuntimeLayout::node_gyp},
    {"node_gyp_folder", &RuntimeLayout::node_gyp_folder},
    {"node_headers", &RuntimeLayout::node_headers},
    {"python", &RuntimeLayout::python},
    {"python_prefix", &RuntimeLayout::python_prefix},
}};

}  // namespace

std::string BaseFacts::Serialize() const {
  Json json =
      Json::Object({{"variables", layout.variables}, {"has_compiler", layout.has_compiler}});
  for (const auto& [name, field] : kTargetFields) json.Add(name, target.*field);
  for (const auto& [name, field] : kLayoutFields) json.Add(name, layout.*field);
  Json releases = Json::Array();
  for (const Release& release : packages)
    releases.Push(Json::Object({{"name", release.package.name()}, {"version", release.version}}));
  return json.Add("packages", std::move(releases)).Compact();
}

Result<BaseFacts> BaseFacts::Deserialize(std::string_view text) {
  const JsonDocument json = TRY(JsonDocument::Parse(text));
  BaseFacts facts;
  for (const auto& [name, field] : kTargetFields) facts.target.*field = json[name].Text();
  for (const auto& [name, field] : kLayoutFields) facts.layout.*field = json[name].Text();
  facts.layout.variables = json["variables"].Strings();
  facts.layout.has_compiler = json["has_compiler"].IsTrue();
  for (const JsonView release : json["packages"].Items()) {
    PackageId package = TRY(PackageId::Parse(debian::kEcosystem, release["name"].Text()));
    facts.packages.push_back({std::move(package), release["version"].Text()});
  }
  return facts;
}

}  // namespace tidegate
