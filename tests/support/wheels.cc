#include "support/wheels.h"

#include <algorithm>

#include "core/package_id.h"
#include "core/pypi/traits.h"
#include "core/text.h"

namespace tidegate::test {
namespace {

void AddUnlessGiven(std::vector<Member>& members, Member member) {
  if (std::ranges::count(members, member.path, &Member::path) == 0)
    members.push_back(std::move(member));
}

}  // namespace

std::string PythonPackage::Metadata() const {
  std::string text = fmt::format("Metadata-Version: 2.4\nName: {}\nVersion: {}\n", name, version);
  for (const std::string& extra : extras) text += "Provides-Extra: " + extra + "\n";
  for (const std::string& requirement : requirements)
    text += "Requires-Dist: " + requirement + "\n";
  return text + metadata;
}

std::string PythonPackage::Stem() const {
  return ReplaceAll(pypi::NormalizeName(name), "-", "_") + "-" + version;
}

std::string PythonPackage::Wheel() const {
  const std::string folder = Stem() + ".dist-info/";
  std::vector<Member> members = files;
  AddUnlessGiven(members, {folder + "METADATA", Metadata()});
  AddUnlessGiven(
      members, {folder + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: " + tag + "\n"});
  if (!entry_points.empty()) AddUnlessGiven(members, {folder + "entry_points.txt", entry_points});
  std::string record;
  for (const Member& member : members) record += member.path + ",,\n";
  AddUnlessGiven(members, {folder + "RECORD", record + folder + "RECORD,,\n"});
  return MakeArchive(members, Format::kZip);
}

std::string PythonPackage::SourceArchive() const {
  std::vector<Member> members = files;
  AddUnlessGiven(members, {"PKG-INFO", Metadata()});
  for (Member& member : members) member.path = Stem() + "/" + member.path;
  return Gzip(MakeArchive(members));
}

}  // namespace tidegate::test
