#include "gate/feeds/advisory_codec.h"

#include "core/json_reader.h"
#include "core/json_writer.h"

namespace tidegate {
namespace {

enum Field : std::uint8_t {
  kSummary,
  kAliases,
  kIsMalware,
  kSeverity,
  kVersions,
  kRanges,
  kFields
};

template <typename Enum>
std::optional<Enum> DecodeEnum(const JsonView& view, Enum last) {
  const std::int64_t number = view.Integer().value_or(-1);
  if (number < 0 || number > static_cast<std::int64_t>(last)) return std::nullopt;
  return static_cast<Enum>(number);
}

}  // namespace

std::string EncodeAdvisory(const Advisory& advisory) {
  Json ranges = Json::Array();
  for (const AffectedRange& range : advisory.ranges) {
    Json events = Json::Array();
    for (const RangeEvent& event : range) {
      events.Push(Json::Array({static_cast<int>(event.kind), event.version}));
    }
    ranges.Push(std::move(events));
  }
  return Json::Array()
      .Push(advisory.summary)
      .Push(advisory.aliases)
      .Push(advisory.is_malware)
      .Push(static_cast<int>(advisory.severity))
      .Push(advisory.versions)
      .Push(std::move(ranges))
      .Compact();
}

std::optional<Advisory> DecodeAdvisory(Ecosystem ecosystem, std::string id, std::string_view body) {
  const Result<JsonDocument> document = JsonDocument::Parse(body);
  if (!document) return std::nullopt;
  const std::vector<JsonView> fields = document->root().Items();
  if (fields.size() != kFields) return std::nullopt;
  const std::optional<Severity> severity = DecodeEnum(fields[kSeverity], Severity::kCritical);
  if (!severity) return std::nullopt;
  Advisory advisory{.id = std::move(id),
                    .summary = fields[kSummary].Text(),
                    .aliases = fields[kAliases].Strings(),
                    .is_malware = fields[kIsMalware].IsTrue(),
                    .severity = *severity,
                    .ecosystem = ecosystem,
                    .versions = fields[kVersions].Strings()};
  for (const JsonView events : fields[kRanges].Items()) {
    AffectedRange& range = advisory.ranges.emplace_back();
    for (const JsonView event : events.Items()) {
      const std::vector<JsonView> pair = event.Items();
      if (pair.size() != 2) return std::nullopt;
      const auto kind = DecodeEnum(pair[0], RangeEvent::Kind::kLimit);
      if (!kind) return std::nullopt;
      range.push_back({*kind, pair[1].Text()});
    }
  }
  return advisory;
}

}  // namespace tidegate
