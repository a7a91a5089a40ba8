#include "core/json_writer.h"

#include <nlohmann/json.hpp>

#include "core/json_reader.h"

namespace tidegate {

using nlohmann::ordered_json;

struct Json::Value {
  ordered_json json;
};

Json::Json() : value_(std::make_unique<Value>()) {}

Json::Json(std::string_view text) : Json() {
  value_->json = text;
}

Json::Json(bool flag) : Json() {
  value_->json = flag;
}

Json::Json(std::int64_t number) : Json() {
  value_->json = number;
}

Json::Json(const JsonView& view) : Json() {
  if (const std::optional<std::string_view> text = view.String()) {
    value_->json = *text;
  } else {
    value_->json = ordered_json::parse(view.Dump());
  }
}

Json::Json(const Json& other) : value_(std::make_unique<Value>(*other.value_)) {}
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  value_.swap(other.value_);
  return *this;
}

Json Json::Object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json object;
  object.value_->json = ordered_json::object();
  auto& own = object.value_->json.get_ref<ordered_json::object_t&>();
  // Callers often add a few more, and growing copies every key.
  if (members.size() != 0) own.reserve(members.size() + 2);
  for (const auto& [key, value] : members) own.emplace_back(key, value.value_->json);
  return object;
}

Json Json::Array(std::initializer_list<Json> items) {
  Json array;
  array.value_->json = ordered_json::array();
  for (const Json& item : items) array.Push(item);
  return array;
}

Json& Json::Add(std::string_view key, Json value) {
  auto& members = value_->json.get_ref<ordered_json::object_t&>();
  // Its keys are const, so the vector would grow by copying every value, however deep.
  if (members.size() == members.capacity()) {
    ordered_json::object_t grown;
    grown.reserve(std::max<std::size_t>(2 * members.size(), 4));
    for (auto& [name, member] : members) grown.emplace_back(name, std::move(member));
    members.swap(grown);
  }
  // Appending to the underlying vector skips a search that is quadratic over a large lockfile.
  members.emplace_back(key, std::move(value.value_->json));
  return *this;
}

Json& Json::Push(Json item) {
  value_->json.push_back(std::move(item.value_->json));
  return *this;
}

std::string Json::Compact() const {
  return value_->json.dump(-1, ' ', false, ordered_json::error_handler_t::replace);
}

std::string Json::Pretty() const {
  return value_->json.dump(2, ' ', false, ordered_json::error_handler_t::replace) + "\n";
}

}  // namespace tidegate
