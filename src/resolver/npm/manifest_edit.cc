#include "resolver/npm/manifest_edit.h"

#include <algorithm>
#include <vector>

#include "core/json_reader.h"
#include "core/json_writer.h"
#include "core/npm/collation.h"
#include "core/text.h"

namespace tidegate::npm {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

/// Offsets into the text.
struct MemberSpan {
  std::string key;
  /// Just after the brace or comma before it, so that its leading space is included.
  std::size_t start = 0;
  std::size_t key_start = 0;
  std::size_t key_end = 0;
  std::size_t value_start = 0;
  std::size_t end = 0;
};

struct ObjectSpan {
  /// The last of that name, which is the one that counts.
  const MemberSpan* Find(std::string_view key) const {
    const MemberSpan* found = nullptr;
    for (const MemberSpan& member : members) {
      if (member.key == key) found = &member;
    }
    return found;
  }

  std::size_t open = 0;
  std::size_t close = 0;
  std::vector<MemberSpan> members;
};

std::size_t EndOfValue(std::string_view text, std::size_t at) {
  if (!Contains("\"{[", text.substr(at, 1))) return text.find_first_of(",}] \t\r\n", at);
  int depth = 0;
  do {
    if (text[at] == '"') {
      for (++at; text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    }
    if (text[at] == '{' || text[at] == '[') ++depth;
    if (text[at] == '}' || text[at] == ']') --depth;
    ++at;
  } while (depth > 0);
  return at;
}

ObjectSpan ScanObject(std::string_view text, std::size_t open) {
  ObjectSpan object{.open = open, .close = text.find_first_not_of(kSpace, open + 1)};
  for (std::size_t start = open + 1; text[object.close] != '}'; start = object.close + 1) {
    MemberSpan member{.start = start, .key_start = text.find('"', start)};
    member.key_end = EndOfValue(text, member.key_start);
    member.key =
        JsonDocument::Parse(text.substr(member.key_start, member.key_end - member.key_start))
            ->root()
            .Text();
    member.value_start = text.find_first_not_of(kSpace, text.find(':', member.key_end) + 1);
    member.end = EndOfValue(text, member.value_start);
    object.close = text.find_first_not_of(kSpace, member.end);
    object.members.push_back(std::move(member));
  }
  return object;
}

/// How an object's members are laid out.
struct Layout {
  static Layout Of(const std::string& text, const MemberSpan& member) {
    return {text.substr(member.start, member.key_start - member.start),
            text.substr(member.key_end, member.value_start - member.key_end)};
  }

  /// Before each key.
  std::string lead = "\n  ";
  std::string colon = ": ";
  /// Before the brace that closes an object that was empty.
  std::string tail = "\n";
};

/// Inserts before `next`, or at the end if that is null.
void Insert(std::string& text, const ObjectSpan& object, const MemberSpan* next,
            std::string_view key, std::string_view value, Layout layout) {
  if (!object.members.empty()) layout = Layout::Of(text, object.members.back());
  const std::string member = fmt::format("{}{}{}", Json(key).Compact(), layout.colon, value);
  if (object.members.empty()) {
    text.replace(object.open + 1, object.close - object.open - 1,
                 layout.lead + member + layout.tail);
  } else if (next != nullptr) {
    text.insert(next->key_start, member + "," + layout.lead);
  } else {
    text.insert(object.members.back().end, "," + layout.lead + member);
  }
}

void ReplaceValue(std::string& text, const MemberSpan& member, std::string_view value) {
  text.replace(member.value_start, member.end - member.value_start, value);
}

}  // namespace

std::string WithDependency(std::string text, std::string_view section, std::string_view name,
                           std::string_view spec) {
  const ObjectSpan root = ScanObject(text, text.find('{'));
  const MemberSpan* table = root.Find(section);
  if (table == nullptr || text[table->value_start] != '{') {
    table == nullptr ? Insert(text, root, nullptr, section, "{}", {})
                     : ReplaceValue(text, *table, "{}");
    return WithDependency(std::move(text), section, name, spec);
  }

  const ObjectSpan object = ScanObject(text, table->value_start);
  const std::string value = Json(spec).Compact();
  if (const MemberSpan* existing = object.Find(name)) {
    ReplaceValue(text, *existing, value);
    return text;
  }
  // One level deeper than the section itself, if that is on a line of its own.
  Layout nested = Layout::Of(text, *table);
  nested.tail = nested.lead;
  if (const std::size_t line_end = nested.lead.rfind('\n'); line_end != std::string::npos) {
    nested.lead += nested.lead.substr(line_end + 1);
  }
  const auto next = std::ranges::find_if(
      object.members, [&](auto& each) { return EnglishOrder()(name, each.key); });
  Insert(text, object, next == object.members.end() ? nullptr : &*next, name, value, nested);
  return text;
}

std::string WithoutDependency(std::string text, std::string_view section, std::string_view name) {
  const ObjectSpan root = ScanObject(text, text.find('{'));
  const MemberSpan* table = root.Find(section);
  if (table == nullptr || text[table->value_start] != '{') return text;
  const ObjectSpan object = ScanObject(text, table->value_start);
  const MemberSpan* member = object.Find(name);
  if (member == nullptr) return text;
  if (object.members.size() == 1) {
    ReplaceValue(text, *table, "{}");
  } else if (member == &object.members.front()) {
    text.erase(member->key_start, object.members[1].key_start - member->key_start);
  } else {
    const std::size_t previous_end = std::prev(member)->end;
    text.erase(previous_end, member->end - previous_end);
  }
  return text;
}

}  // namespace tidegate::npm
