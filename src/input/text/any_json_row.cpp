#include "input/text/any_json_row.h"

#include <simdjson.h>

#include <algorithm>

#include "base/error.h"
#include "base/json.h"
#include "base/strings.h"

namespace ovate {
namespace {

namespace ondemand = simdjson::ondemand;

struct ValueSink {
  Value& value;

  void set_null() const {}
  void set_bool(bool flag) const { value = flag; }
  void set_long(std::int64_t number) const { value = number; }
  void set_double(double number) const { value = number; }
  void set_string(std::string_view text) const { value = text; }
};

struct Malformed {
  std::string reason;
};

}  // namespace

class AnyJsonRow::Reader {
 public:
  Reader(JsonScalars& scalars, JsonColumns& columns, bool discovers_nested)
      : scalars_(scalars), columns_(columns), discovers_nested_(discovers_nested) {}

  std::string read(std::string_view row) {
    ondemand::document document;
    if (const auto error = parser_.iterate(row.data(), row.size(), row.size() + kBufferPadding).get(document)) {
      return describe(error);
    }
    try {
      read_members(document.get_object(), columns_.root());
      return document.at_end() ? "" : "not valid JSON: text follows the object";
    } catch (const simdjson::simdjson_error& error) {
      return describe(error.error());
    } catch (const Malformed& malformed) {
      return malformed.reason;
    }
  }

 private:
  static std::string describe(simdjson::error_code error) {
    switch (error) {
      case simdjson::UNCLOSED_STRING:
        return "not valid JSON: a string is never closed";
      case simdjson::UNESCAPED_CHARS:
        return "not valid JSON: a string holds a control character that is not escaped";
      case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
        return "not valid JSON: the row does not end with the brace that closes it";
      default:
        return "not valid JSON: a comma, colon, bracket or double quote is missing or out of place";
    }
  }

  std::string_view key_of(ondemand::field& member) {
    std::string_view key;
    if (scalars_.read_string(member.key().raw() - 1, key) == nullptr)
      throw Malformed{"not valid JSON: a key has a bad escape"};
    return key;
  }

  template <class Sink>
  void read_scalar(std::string_view token, Sink sink) {
    const char* end = scalars_.read(token.data(), sink);
    const char* const token_end = token.data() + token.size();
    // simdjson would take the value for a key, and skip on, even past the row's end.
    if (*token_end == ':') throw Malformed{describe(simdjson::TAPE_ERROR)};
    if (end != nullptr && (end == token_end || (end < token_end && trim({end, token_end}).empty()))) return;
    const bool is_non_number =
        token.starts_with("NaN") || token.starts_with("Infinity") || token.starts_with("-Infinity");
    throw Malformed{text("not valid JSON: {} is no value{}", quoted_excerpt(trim(token)),
                         is_non_number ? ", unless the featureSpec sets ALLOW_NON_NUMERIC_NUMBERS" : "")};
  }

  void read_members(ondemand::object object, JsonField& parent) {
    for (ondemand::field member : object) {
      const std::string_view key = key_of(member);
      if (&parent == &columns_.root()) {
        read_field(member.value(), columns_.find(key));
      } else if (const auto found = parent.members.find(key); found != parent.members.end()) {
        read_field(member.value(), *found->second);
      }
    }
  }

  void read_field(ondemand::value value, JsonField& field) {
    const std::string_view token = value.raw_json_token();
    if (token[0] != '{' && token[0] != '[') return read_scalar(token, columns_.cell(field));
    const bool is_discovered = field.use == JsonField::Use::Discovered && (discovers_nested_ || token[0] == '[');
    if (field.use == JsonField::Use::Named || is_discovered)
      return columns_.cell(field).set_nested(read_value(value, 1));
    if (token[0] == '{' && !field.members.empty()) read_members(value.get_object(), field);
  }

  Value read_value(ondemand::value value, std::size_t depth) {
    if (depth >= kMaxJsonDepth)
      throw Malformed{text("the row is nested more than {} levels deep, which is the limit", kMaxJsonDepth)};
    const std::string_view token = value.raw_json_token();
    if (token[0] == '[') {
      Value::Array items;
      items.reserve(4);
      for (ondemand::value item : value.get_array()) items.push_back(read_value(item, depth + 1));
      return items;
    }
    if (token[0] == '{') {
      Value::Object members;
      members.reserve(4);
      for (ondemand::field member : value.get_object()) {
        const std::string_view key = key_of(member);
        members.emplace_back(key, read_value(member.value(), depth + 1));
      }
      merge_equal_keys(members);
      return members;
    }
    Value scalar;
    read_scalar(token, ValueSink{scalar});
    return scalar;
  }

  JsonScalars& scalars_;
  JsonColumns& columns_;
  const bool discovers_nested_;
  ondemand::parser parser_;
};

AnyJsonRow::AnyJsonRow(JsonScalars& scalars, JsonColumns& columns, bool discovers_nested)
    : reader_(std::make_unique<Reader>(scalars, columns, discovers_nested)) {}

AnyJsonRow::~AnyJsonRow() = default;

std::string AnyJsonRow::read(std::string_view text) { return reader_->read(text); }

}  // namespace ovate
