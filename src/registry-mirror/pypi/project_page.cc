#include "registry-mirror/pypi/project_page.h"

#include <gumbo.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory_resource>
#include <new>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "core/json_reader.h"
#include "core/limits.h"
#include "core/pypi/traits.h"
#include "core/pypi/wheel_tags.h"
#include "core/result.h"
#include "core/text.h"
#include "registry-mirror/pypi/release.h"

namespace tidegate::pypi {
namespace {

struct HtmlTag {
  std::optional<std::string> Attribute(const std::string& attribute) const;

  /// Names are in lower case, and values are unescaped.
  std::string name;
  std::map<std::string, std::string> attributes;
};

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

std::optional<std::string> HtmlTag::Attribute(const std::string& attribute) const {
  const auto found = attributes.find(attribute);
  return found == attributes.end() ? std::nullopt : std::optional(found->second);
}

/// The <a>, <base> and <meta> elements of a page, in order: all the HTML that an index needs.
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

Error NotAProjectPage() {
  return {Code::kUnavailable, "the answer is not a list of the package's files"};
}

/// PEP 629: a client must refuse a major version that it does not know. None given means 1.0.
Status CheckApiVersion(std::string_view version) {
  if (version.empty() || Cut(version, ".").first == "1") return Ok{};
  return Error(Code::kUnavailable, "the index serves version {:.20} of the Simple API, not 1",
               version)
      .Hint("use an index that serves version 1, or a later tidegate");
}

/// Whether it is short, and has only characters that any URL's path may hold.
bool IsPlainPath(std::string_view path) {
  static constexpr auto kIsPlain = [] {
    std::array<bool, 256> table{};
    for (const unsigned char c :
         std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/-._+%"))
      table[c] = true;
    return table;
  }();
  constexpr std::size_t kShortBytes = 2000;
  return path.size() < kShortBytes &&
         std::ranges::all_of(path, [](unsigned char c) { return kIsPlain[c]; });
}

/// Gathers a page's files. Neighbours mostly share a version and an origin, which are parsed once.
class PageDigester {
 public:
  explicit PageDigester(const PackageId& package) : package_(package) {}

  /// `file.url` may be relative to `base`. Passes over what is no file of the package.
  Status Add(FileRecord file, const Url& base) {
    if (!ReadVersion(file.filename)) return Ok{};
    if (file.url.empty()) return NotAProjectPage();
    std::string resolved;
    if (origin_.empty() || !file.url.starts_with(origin_) ||
        !IsPlainPath(file.url.substr(origin_.size()))) {
      const Url url = TRY(base.Resolve(file.url));
      origin_ = url.origin() + "/";
      resolved = url.secret_text();
      file.url = resolved;
    }
    listing_.Add(*version_, file);
    is_empty_ = false;
    return Ok{};
  }

  bool is_empty() const { return is_empty_; }
  const ListingWriter& listing() const { return listing_; }

 private:
  bool ReadVersion(std::string_view filename) {
    const bool is_wheel = filename.ends_with(".whl");
    if (is_wheel && !wheel_prefix_.empty() && filename.starts_with(wheel_prefix_) &&
        filename.size() <= limits::kFileNameBytes && !Contains(filename, "/")) {
      return true;
    }
    version_ = VersionInFilename(package_, filename);
    wheel_prefix_.clear();
    // Only if the name has no dash is the version sure to end at the second one.
    const auto [name, rest] = Cut(filename, "-");
    if (version_ && is_wheel && NormalizeName(name) == package_.name())
      wheel_prefix_ = fmt::format("{}-{}-", name, Cut(rest, "-").first);
    return version_.has_value();
  }

  const PackageId& package_;
  ListingWriter listing_;
  bool is_empty_ = true;
  /// Of the last file. The prefix is "name-version-" if that was a wheel.
  std::optional<Version> version_;
  std::string wheel_prefix_;
  std::string origin_;
};

std::string_view TextOf(JsonView value) {
  return value.String().value_or("");
}

/// The link is never followed, so it need not be kept.
std::string_view MarkOfLink(std::string_view link) {
  return link.empty() ? "" : "+";
}

FileRecord RecordOf(JsonView entry) {
  FileRecord file;
  JsonView yanked;
  JsonView metadata;
  JsonView older_metadata;
  for (const auto& [key, value] : entry.Members()) {
    if (key == "filename") file.filename = TextOf(value);
    if (key == "url") file.url = TextOf(value);
    if (key == "hashes") file.sha256 = TextOf(value["sha256"]);
    if (key == "upload-time") file.uploaded = TextOf(value);
    if (key == "requires-python") file.requires_python = TextOf(value);
    if (key == "provenance") file.provenance = MarkOfLink(TextOf(value));
    if (key == "yanked") yanked = value;
    if (key == "core-metadata") metadata = value;
    if (key == "dist-info-metadata") older_metadata = value;
  }
  if (!metadata) metadata = older_metadata;
  if (yanked.IsTrue() || !TextOf(yanked).empty()) file.yanked = TextOf(yanked);
  if (metadata.IsTrue() || metadata.IsObject()) file.metadata_sha256 = TextOf(metadata["sha256"]);
  return file;
}

Status ReadJson(const ProjectPage& page, const PackageId& package, PageDigester& digester) {
  const JsonDocument json = TRY(JsonDocument::Parse(page.body));
  TRY(CheckApiVersion(json["meta"]["api-version"].Text()));
  const bool names_another = json["name"] && NormalizeName(json["name"].Text()) != package.name();
  if (names_another || !json["files"].IsArray()) return NotAProjectPage();
  for (const JsonView entry : json["files"].Items()) TRY(digester.Add(RecordOf(entry), page.url));
  return Ok{};
}

std::string_view Sha256InAttribute(std::string_view text) {
  return Consume(text, "sha256=") ? Cut(text, "&").first : "";
}

/// Installers go by a link's target, not by its text.
std::string FilenameIn(std::string_view link) {
  const std::string_view path = link.substr(0, link.find_first_of("?#"));
  return PercentDecoded(path.substr(path.rfind('/') + 1));
}

Status AddLink(const HtmlTag& anchor, std::string_view link, const Url& base,
               PageDigester& digester) {
  const auto [target, fragment] = Cut(link, "#");
  const std::string filename = FilenameIn(link);
  const std::string uploaded = anchor.Attribute("data-upload-time").value_or("");
  const std::string requires_python = anchor.Attribute("data-requires-python").value_or("");
  const std::optional<std::string> yanked = anchor.Attribute("data-yanked");
  const std::string metadata =
      anchor.Attribute("data-core-metadata")
          .value_or(anchor.Attribute("data-dist-info-metadata").value_or("false"));
  FileRecord file{filename, target, Sha256InAttribute(fragment), uploaded, requires_python, yanked};
  if (metadata != "false") file.metadata_sha256 = Sha256InAttribute(metadata);
  file.provenance = MarkOfLink(anchor.Attribute("data-provenance").value_or(""));
  // The parser puts this for a control character or a malformed byte, so the URL is not the page's.
  if (Contains(target, "\uFFFD")) file.url = {};
  return digester.Add(file, base);
}

Status ReadHtml(const ProjectPage& page, PageDigester& digester) {
  Url base = page.url;
  bool declares_api = false;
  for (const HtmlTag& tag : TRY(FindIndexTags(page.body))) {
    const std::string link(Trim(tag.Attribute("href").value_or("")));
    if (tag.name == "meta" && tag.Attribute("name") == "pypi:repository-version") {
      TRY(CheckApiVersion(tag.Attribute("content").value_or("")));
      declares_api = true;
    } else if (tag.name == "base" && !link.empty()) {
      base = TRY(page.url.Resolve(link));
    } else {
      TRY(AddLink(tag, link, base, digester));
    }
  }
  // Any web page is valid as an empty list, so one must show that it comes from an index.
  if (digester.is_empty() && !declares_api && !Contains(page.body, ">Links for ")) {
    return NotAProjectPage();
  }
  return Ok{};
}

Status ReadFiles(const ProjectPage& page, const PackageId& package, PageDigester& digester) {
  const std::string_view type = page.media_type;
  if (type == "application/json" || type.ends_with("+json"))
    return ReadJson(page, package, digester);
  if (type == "text/html" || type.ends_with("+html")) return ReadHtml(page, digester);
  return Error(Code::kUnavailable, "the answer's type is '{:.100}', not JSON or HTML", type);
}

}  // namespace

Result<std::string> DigestProjectPage(const ProjectPage& page, const PackageId& package) {
  PageDigester digester(package);
  TRY(ReadFiles(page, package, digester)
          .As(Code::kUnavailable)
          .While("reading " + page.url.Redacted())
          .Hint("check the index's URL, which usually ends in /simple/, and its token"));
  return digester.listing().Finish(page.etag);
}

}  // namespace tidegate::pypi
