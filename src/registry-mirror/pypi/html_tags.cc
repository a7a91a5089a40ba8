#include "registry-mirror/pypi/html_tags.h"

#include <gumbo.h>

#include <memory_resource>
#include <new>
#include <ranges>
#include <span>

#include "core/limits.h"
#include "core/text.h"

namespace tidegate::pypi {
namespace {

/// Holds gumbo's tree, and frees it at once: gumbo's own way recurses as deep as the page nests.
class Arena {
 public:
  static void* Allocate(void* arena, std::size_t size_bytes) {
    auto& self = *static_cast<Arena*>(arena);
    self.used_bytes_ += size_bytes;
    if (self.used_bytes_ > limits::kGiB) throw std::bad_alloc();
    return self.memory_.allocate(size_bytes);
  }

 private:
  std::pmr::monotonic_buffer_resource memory_;
  std::uint64_t used_bytes_ = 0;
};

/// gumbo aborts on some SVG and MathML inside tables, so those tags get names that it does not
/// know.
void RenameForeignTags(std::string& html) {
  for (std::size_t at = 0; (at = html.find('<', at)) != std::string::npos;) {
    const std::string name = ToLower(std::string_view(html).substr(++at, 4));
    if (name.starts_with("svg") || name == "math") html[at] = 'x';
  }
}

HtmlTag TagOf(const GumboElement& element) {
  HtmlTag tag{.name = gumbo_normalized_tagname(element.tag)};
  for (const void* each : std::span(element.attributes.data, element.attributes.length)) {
    const auto* attribute = static_cast<const GumboAttribute*>(each);
    tag.attributes.emplace(attribute->name, attribute->value);
  }
  return tag;
}

}  // namespace

std::optional<std::string> HtmlTag::Attribute(const std::string& attribute) const {
  const auto found = attributes.find(attribute);
  return found == attributes.end() ? std::nullopt : std::optional(found->second);
}

Result<std::vector<HtmlTag>> FindIndexTags(std::string_view page) {
  // Any text is valid HTML. This last tag is lost if the page ends inside a tag, comment or script.
  std::string html = fmt::format("{}<meta>", page);
  RenameForeignTags(html);
  Arena arena;
  GumboOptions options = kGumboDefaultOptions;
  options.allocator = Arena::Allocate;
  options.deallocator = [](void*, void*) {};
  options.userdata = &arena;
  options.max_errors = 0;
  std::vector<const GumboNode*> pending;
  try {
    pending.push_back(gumbo_parse_with_options(&options, html.data(), html.size())->root);
  } catch (const std::bad_alloc&) {
    return Error(Code::kUnavailable, "the page takes too much memory to read");
  }
  std::vector<HtmlTag> tags;
  bool is_whole = false;
  while (!pending.empty()) {
    const GumboNode& node = *pending.back();
    pending.pop_back();
    if (node.type != GUMBO_NODE_ELEMENT && node.type != GUMBO_NODE_TEMPLATE) continue;
    const GumboElement& element = node.v.element;
    for (const void* child :
         std::views::reverse(std::span(element.children.data, element.children.length)))
      pending.push_back(static_cast<const GumboNode*>(child));
    // The parser repeats a link that was left open in each block after it.
    constexpr int kRepeated =
        GUMBO_INSERTION_RECONSTRUCTED_FORMATTING_ELEMENT | GUMBO_INSERTION_ADOPTION_AGENCY_CLONED;
    if ((node.parse_flags & kRepeated) != 0) continue;
    if (element.tag == GUMBO_TAG_META && element.start_pos.offset == page.size()) {
      is_whole = true;
    } else if (element.tag == GUMBO_TAG_A || element.tag == GUMBO_TAG_BASE ||
               element.tag == GUMBO_TAG_META) {
      tags.push_back(TagOf(element));
    }
  }
  if (!is_whole) return Error(Code::kUnavailable, "the page is cut short");
  return tags;
}

}  // namespace tidegate::pypi
