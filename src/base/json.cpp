#include "base/json.h"

#include <simdjson.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/strings.h"

namespace ovate {
namespace {

namespace ondemand = simdjson::ondemand;

template <class Element>
Value read_value(Element& element, std::size_t depth);

Value read_object(ondemand::object object, std::size_t depth) {
  Value::Object members;
  for (ondemand::field field : object) {
    const std::string_view key = field.unescaped_key();
    members.emplace_back(key, read_value(field.value(), depth + 1));
  }
  merge_equal_keys(members);
  return members;
}

template <class Element>
Value read_value(Element& element, std::size_t depth) {
  if (depth >= kMaxJsonDepth) refuse("the JSON is nested more than {} levels deep", kMaxJsonDepth);
  switch (element.type()) {
    case ondemand::json_type::object:
      return read_object(element.get_object(), depth);
    case ondemand::json_type::array: {
      Value::Array items;
      for (ondemand::value item : element.get_array()) items.push_back(read_value(item, depth + 1));
      return items;
    }
    case ondemand::json_type::string:
      return std::string_view(element.get_string());
    case ondemand::json_type::number:
      if (element.get_number_type() == ondemand::number_type::signed_integer) return std::int64_t(element.get_int64());
      return double(element.get_double());
    case ondemand::json_type::boolean:
      return bool(element.get_bool());
    default:
      if (element.type() == ondemand::json_type::null && element.is_null()) return nullptr;
      throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  }
}

std::string describe_position(std::string_view json, std::size_t offset) {
  const std::string_view before = json.substr(0, offset);
  return text(" at line {}, column {}", std::ranges::count(before, '\n') + 1, before.size() - before.rfind('\n'));
}

void append_line_break(std::string& out, int indent) {
  if (indent >= 0) out.append("\n").append(static_cast<std::size_t>(indent), ' ');
}

/// A negative `indent` writes one line.
void append_value(std::string& out, const Value& value, int indent) {
  const int inner = indent < 0 ? indent : indent + 2;
  const auto append_items = [&](char open, const auto& items, char close, const auto& append_item) {
    out += open;
    for (const auto& item : items) {
      if (&item != items.data()) out += ',';
      append_line_break(out, inner);
      append_item(item);
    }
    if (!items.empty()) append_line_break(out, indent);
    out += close;
  };
  switch (value.kind()) {
    case Value::Kind::Null:
      out += "null";
      return;
    case Value::Kind::Bool:
      out += value.as_bool() ? "true" : "false";
      return;
    case Value::Kind::Long:
      return append_number(out, value.as_long());
    case Value::Kind::Double:
      if (std::isfinite(value.as_double())) return append_number(out, value.as_double());
      return append_json_string(out, number_text(value.as_double()));
    case Value::Kind::String:
      return append_json_string(out, value.as_string());
    case Value::Kind::Bytes:
      return append_json_string(out, encode_base64(value.as_string()));
    case Value::Kind::Array:
      return append_items('[', value.as_array(), ']', [&](const Value& item) { append_value(out, item, inner); });
    case Value::Kind::Object:
      return append_items('{', value.as_object(), '}', [&](const auto& member) {
        append_json_string(out, member.first);
        out += indent < 0 ? ":" : ": ";
        append_value(out, member.second, inner);
      });
  }
}

}  // namespace

Value parse_json(std::string_view json) {
  const simdjson::padded_string padded(json);
  ondemand::parser parser;
  ondemand::document document;
  if (const auto error = parser.iterate(padded).get(document)) refuse("not valid JSON: {}", error_message(error));
  try {
    Value value = read_value(document, 0);
    if (!document.at_end()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    return value;
  } catch (const simdjson::simdjson_error& error) {
    const char* position = nullptr;
    const bool located = document.is_alive() && document.current_location().get(position) == simdjson::SUCCESS;
    refuse("not valid JSON{}: {}", located ? describe_position(json, position - padded.data()) : "", error.what());
  }
}

void append_json_string(std::string& out, std::string_view text) {
  constexpr std::string_view kShortEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kShortEscapes = "\"\\bfnrt";
  out += '"';
  std::size_t plain_from = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte >= ' ' && byte != '"' && byte != '\\') continue;
    out.append(text.substr(plain_from, i - plain_from)).push_back('\\');
    const std::size_t found = kShortEscaped.find(text[i]);
    out += found != std::string_view::npos ? std::string(1, kShortEscapes[found]) : ovate::text("u{:04X}", byte);
    plain_from = i + 1;
  }
  out.append(text.substr(plain_from)).push_back('"');
}

void append_json(std::string& out, const Value& value) { append_value(out, value, -1); }

std::string to_json(const Value& value) {
  std::string out;
  append_json(out, value);
  return out;
}

std::string to_indented_json(const Value& value) {
  std::string out;
  append_value(out, value, 0);
  return out;
}

}  // namespace ovate
