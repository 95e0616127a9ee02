#include "base/value.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "base/error.h"

namespace ovate {

Value::Value(std::string text) : kind_(Kind::String), string_(std::move(text)) {}
Value::Value(std::string_view text) : kind_(Kind::String), string_(text) {}
Value::Value(const char* text) : kind_(Kind::String), string_(text) {}
Value::Value(Array items) : kind_(Kind::Array), array_(std::move(items)) {}
Value::Value(Object members) : kind_(Kind::Object), object_(std::move(members)) {}
Value::Value(const std::vector<std::string>& texts) : kind_(Kind::Array), array_(texts.begin(), texts.end()) {}

Value Value::bytes(std::string bytes) {
  Value value(std::move(bytes));
  value.kind_ = Kind::Bytes;
  return value;
}

Value Value::array(std::initializer_list<Value> items) { return Array(items); }

Value Value::object(std::initializer_list<std::pair<std::string_view, Value>> members) {
  return Object(members.begin(), members.end());
}

Value::Value(const Value& other) : kind_(other.kind_) {
  if (is_string() || is_bytes()) {
    std::construct_at(&string_, other.string_);
  } else if (is_array()) {
    std::construct_at(&array_, other.array_);
  } else if (is_object()) {
    std::construct_at(&object_, other.object_);
  } else if (is_double()) {
    double_ = other.double_;
  } else {
    long_ = other.long_;
  }
}

Value::Value(Value&& other) noexcept { take(std::move(other)); }

Value& Value::operator=(Value other) noexcept {
  destroy();
  take(std::move(other));
  return *this;
}

void Value::take(Value&& other) noexcept {
  kind_ = other.kind_;
  if (is_string() || is_bytes()) {
    std::construct_at(&string_, std::move(other.string_));
  } else if (is_array()) {
    std::construct_at(&array_, std::move(other.array_));
  } else if (is_object()) {
    std::construct_at(&object_, std::move(other.object_));
  } else if (is_double()) {
    double_ = other.double_;
  } else {
    long_ = other.long_;
  }
}

void Value::destroy() noexcept {
  if (is_string() || is_bytes()) std::destroy_at(&string_);
  if (is_array()) std::destroy_at(&array_);
  if (is_object()) std::destroy_at(&object_);
}

void Value::fail_expecting(Kind kind) const { fail("expected {}, found {}", describe(kind), describe(kind_)); }

const Value* Value::find(std::string_view key) const {
  if (!is_object()) return nullptr;
  for (const auto& [name, member] : object_) {
    if (name == key) return &member;
  }
  return nullptr;
}

Value* Value::find(std::string_view key) { return const_cast<Value*>(std::as_const(*this).find(key)); }

const Value& Value::operator[](std::string_view key) const {
  static const Value kAbsent;
  const Value* member = find(key);
  return member != nullptr ? *member : kAbsent;
}

Value& Value::set(std::string_view key, Value member) {
  if (is_null()) *this = Object();
  if (Value* existing = find(key)) return *existing = std::move(member);
  return as_object().emplace_back(key, std::move(member)).second;
}

void Value::erase(std::string_view key) {
  if (is_object()) std::erase_if(object_, [&](const auto& member) { return member.first == key; });
}

void Value::push_back(Value item) {
  if (is_null()) *this = Array();
  as_array().push_back(std::move(item));
}

bool Value::operator==(const Value& other) const {
  if (kind_ != other.kind_) return false;
  if (is_string() || is_bytes()) return string_ == other.string_;
  if (is_array()) return array_ == other.array_;
  if (is_object()) return std::ranges::is_permutation(object_, other.object_);
  if (is_double()) return double_ == other.double_ || (std::isnan(double_) && std::isnan(other.double_));
  return long_ == other.long_;
}

std::string_view describe(Value::Kind kind) {
  constexpr std::array kNames = {"null",     "true or false", "a whole number", "a number",
                                 "a string", "bytes",         "an array",       "an object"};
  return kNames[static_cast<std::size_t>(kind)];
}

void merge_equal_keys(Value::Object& members) {
  constexpr std::size_t kFewMembers = 16;
  const auto repeats_earlier_key = [&](const auto& member) {
    return std::any_of(&std::as_const(members[0]), &member,
                       [&](const auto& other) { return other.first == member.first; });
  };
  if (members.size() <= kFewMembers && std::ranges::none_of(members, repeats_earlier_key)) return;
  absl::flat_hash_map<std::string, std::size_t> places;
  Value::Object merged;
  for (auto& [key, value] : members) {
    const auto [place, is_new] = places.emplace(key, merged.size());
    if (is_new) merged.emplace_back(std::move(key), nullptr);
    merged[place->second].second = std::move(value);
  }
  members = std::move(merged);
}

}  // namespace ovate
