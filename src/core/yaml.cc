#include "core/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>

#include "core/json_writer.h"
#include "core/limits.h"
#include "core/text.h"

namespace tidegate {
namespace {

constexpr std::size_t kMostLevels = 64;
constexpr std::size_t kMostDocuments = 16;
constexpr std::uint64_t kAliasedBytes = limits::kMiB;

/// Works from events, because yaml-cpp's own tree hides aliases and may have cycles. An exception
/// is the only way to stop its parser.
class JsonTranscriber : public YAML::EventHandler {
 public:
  const std::string& json() const { return json_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (++documents_ > kMostDocuments) throw YAML::ParserException(mark, "too many documents");
    json_.clear();
    anchors_.clear();
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t anchor) override {
    Write(ExpectsKey() ? "\"null\"" : "null", anchor);
  }
  void OnScalar(const YAML::Mark& /*mark*/, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const bool is_flag = tag == "?" && !ExpectsKey() && (value == "true" || value == "false");
    Write(is_flag ? value : Json(value).Compact(), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw YAML::ParserException(mark, "an alias contains itself");
    const auto [start, size] = found->second;
    aliased_bytes_ += size;
    if (aliased_bytes_ > kAliasedBytes) {
      throw YAML::ParserException(mark, "aliases stand for more than " + HumanSize(kAliasedBytes));
    }
    if (json_[start] != '"') RefuseAsKey(mark);
    Write(json_.substr(start, size), YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(mark, anchor, false);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(mark, anchor, true);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Level {
    bool is_map;
    YAML::anchor_t anchor;
    std::size_t start;
    std::size_t values = 0;
  };

  bool ExpectsKey() const {
    return !levels_.empty() && levels_.back().is_map && levels_.back().values % 2 == 0;
  }

  void RefuseAsKey(const YAML::Mark& mark) const {
    if (ExpectsKey()) throw YAML::ParserException(mark, "a key is not text");
  }

  void Write(std::string_view value, YAML::anchor_t anchor) {
    if (!levels_.empty()) {
      Level& level = levels_.back();
      if (level.values > 0) json_ += level.is_map && !ExpectsKey() ? ':' : ',';
      ++level.values;
    }
    if (anchor != YAML::NullAnchor) anchors_[anchor] = {json_.size(), value.size()};
    json_ += value;
  }

  void Open(const YAML::Mark& mark, YAML::anchor_t anchor, bool is_map) {
    RefuseAsKey(mark);
    if (levels_.size() == kMostLevels) {
      throw YAML::ParserException(mark, fmt::format("it nests deeper than {} levels", kMostLevels));
    }
    Write(is_map ? "{" : "[", YAML::NullAnchor);
    levels_.push_back({is_map, anchor, json_.size() - 1});
  }

  void Close() {
    const Level level = levels_.back();
    levels_.pop_back();
    json_ += level.is_map ? '}' : ']';
    if (level.anchor != YAML::NullAnchor) {
      anchors_[level.anchor] = {level.start, json_.size() - level.start};
    }
  }

  std::string json_;
  std::vector<Level> levels_;
  /// Where each anchored value starts in `json_`, and its size.
  std::map<YAML::anchor_t, std::pair<std::size_t, std::size_t>> anchors_;
  std::uint64_t aliased_bytes_ = 0;
  std::size_t documents_ = 0;
};

}  // namespace

Result<JsonDocument> ParseYaml(std::string_view text) {
  try {
    std::istringstream stream{std::string(text)};
    YAML::Parser parser(stream);
    JsonTranscriber transcriber;
    while (parser.HandleNextDocument(transcriber)) {
    }
    return JsonDocument::Parse(transcriber.json().empty() ? "null" : transcriber.json());
  } catch (const YAML::Exception& error) {
    return Error(Code::kBadInput, "not valid YAML: line {}: {}", error.mark.line + 1, error.msg);
  }
}

}  // namespace tidegate
