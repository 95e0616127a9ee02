#include "query/json_rows.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include "base/json.h"
#include "base/strings.h"

namespace ovate {
namespace {

constexpr std::string_view kNull = "null";
/// Short texts are copied as a whole block, which is quicker than copying their exact length.
constexpr std::size_t kBlock = 16;

/// Has a high bit set if any of the eight bytes is a control character, a quote or a backslash.
std::uint64_t escaped_bytes(std::uint64_t word) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  const auto below = [](std::uint64_t bytes, std::uint64_t limit) { return (bytes - kOnes * limit) & ~bytes; };
  return (below(word, ' ') | below(word ^ (kOnes * '"'), 1) | below(word ^ (kOnes * '\\'), 1)) & (kOnes << 7);
}

/// Copies text that may be read past its end, and says whether JSON takes it as it is.
bool copy_plain(std::string_view text, char* out) {
  std::uint64_t escaped = 0;
  for (std::size_t at = 0; at < text.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data() + at, 8);
    std::memcpy(out + at, &word, 8);
    const std::size_t beyond = at + 8 - std::min(at + 8, text.size());
    escaped |= escaped_bytes(word) << (8 * beyond);
  }
  return escaped == 0;
}

[[gnu::noinline]] void append_escaped(TextBuffer& out, std::string_view text) {
  std::string quoted;
  append_json_string(quoted, text);
  out.append(quoted);
}

void append_string(TextBuffer& out, const StringTable& table, std::uint32_t id) {
  const std::string_view text = table.entries[id];
  if (is_null(text)) return out.append(kNull);
  const std::size_t start = out.size();
  char* quoted = out.extend(text.size() + kBlock);
  const char* source = text.data();
  if (!table.padded) source = static_cast<char*>(std::memcpy(quoted + 1, source, text.size()));
  if (copy_plain({source, text.size()}, quoted + 1)) {
    quoted[0] = quoted[text.size() + 1] = '"';
    out.resize(start + text.size() + 2);
  } else {
    out.resize(start);
    append_escaped(out, text);
  }
}

void append_strings(TextBuffer& out, const StringColumn& column, std::size_t row) {
  const auto ids = column.ids_of(row);
  if (ids.size() == 1) return append_string(out, *column.table, ids[0]);
  if (ids.empty()) return out.append(kNull);
  for (std::size_t index = 0; index < ids.size(); ++index) {
    out.push_back(index == 0 ? '[' : ',');
    append_string(out, *column.table, ids[index]);
  }
  out.push_back(']');
}

void append_long(TextBuffer& out, const LongColumn& column, std::size_t row) {
  if (column.is_null(row)) return out.append(kNull);
  constexpr std::size_t kMaxDigits = 20;
  char* digits = out.extend(kMaxDigits);
  out.resize(static_cast<std::size_t>(std::to_chars(digits, digits + kMaxDigits, column.values[row]).ptr - out.data()));
}

void append_other(TextBuffer& out, const Column& column, std::size_t row) {
  thread_local std::string json;
  json.clear();
  const auto* floats = std::get_if<FloatColumn>(&column);
  if (floats != nullptr && !floats->is_null(row) && std::isfinite(floats->values[row])) {
    append_number(json, floats->values[row]);
  } else if (const auto* values = std::get_if<ValueColumn>(&column)) {
    append_json(json, values->values[row]);
  } else {
    append_json(json, value_at(column, row));
  }
  out.append(json);
}

}  // namespace

JsonRows::JsonRows(const Batch& batch, std::span<const std::string> names, Shape shape) {
  const std::string_view brackets = shape == Shape::Object ? "{}" : "[]";
  suffix_ = brackets.substr(names.empty() ? 0 : 1);
  for (const std::string& name : names) {
    std::string prefix(1, fields_.empty() ? brackets[0] : ',');
    if (shape == Shape::Object) {
      append_json_string(prefix, name);
      prefix += ':';
    }
    fields_.push_back({std::move(prefix), batch[name]});
  }
}

void JsonRows::append(TextBuffer& out, std::size_t row) const {
  for (const Field& field : fields_) {
    field.prefix.size() == 1 ? out.push_back(field.prefix[0]) : out.append(field.prefix);
    if (const auto* strings = std::get_if<StringColumn>(field.column.get())) {
      append_strings(out, *strings, row);
    } else if (const auto* longs = std::get_if<LongColumn>(field.column.get())) {
      append_long(out, *longs, row);
    } else {
      append_other(out, *field.column, row);
    }
  }
  out.append(suffix_);
}

}  // namespace ovate
