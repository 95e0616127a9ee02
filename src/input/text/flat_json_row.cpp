#include "input/text/flat_json_row.h"

namespace ovate {
namespace {

HWY_INLINE const char* skip_space(const char* at, bool may_span_lines) {
  while (*at == ' ' || *at == '\t' || *at == '\r' || (*at == '\n' && may_span_lines)) ++at;
  return at;
}

HWY_INLINE bool begins_with_lead(const char* at, const JsonField& field) {
  const std::uint32_t equal = SixteenBytes(at).equal_to(SixteenBytes(field.lead)) |
                              SixteenBytes(at + 16).equal_to(SixteenBytes(field.lead + 16)) << 16;
  return (~equal & field.lead_mask) == 0;
}

struct Key {
  JsonField* field = nullptr;
  const char* value = nullptr;
};

/// Parses a key that was not expected after `previous`, and expects it from now on.
HWY_NOINLINE Key learn_key(const char* lead, JsonField& previous, bool may_span_lines, JsonScalars& scalars,
                           JsonColumns& columns) {
  const char* at = skip_space(lead, may_span_lines);
  std::string_view key;
  at = *at == '"' ? scalars.read_string(at, key) : nullptr;
  if (at == nullptr) return {};
  at = skip_space(at, may_span_lines);
  if (*at != ':') return {};
  at = skip_space(at + 1, may_span_lines);

  JsonField& field = columns.find(key);
  const std::size_t size = at - lead;
  // A lead with a newline would match across lines in a file where rows must not.
  if (size <= JsonField::kMaxLeadBytes && (!may_span_lines || std::memchr(lead, '\n', size) == nullptr)) {
    std::memcpy(field.lead, lead, JsonField::kMaxLeadBytes);
    field.lead_size = size;
    field.lead_mask = ~std::uint32_t{0} >> (JsonField::kMaxLeadBytes - size);
    previous.next = &field;
  }
  return {&field, at};
}

/// Returns the end of a list of strings and nulls, or nullptr for any other value.
HWY_NOINLINE const char* read_list(const char* at, bool may_span_lines, JsonScalars& scalars, JsonColumns::Cell cell) {
  if (*at != '[') return nullptr;
  Buffer<std::string_view>& items = cell.field.items;
  const std::size_t first = items.size();
  at = skip_space(at + 1, may_span_lines);
  for (bool has_more = *at != ']'; has_more;) {
    std::string_view item;
    if (*at != '"') at = skip_space(at, may_span_lines);
    at = *at == '"' ? scalars.read_string(at, item) : std::memcmp(at, "null", 4) == 0 ? at + 4 : nullptr;
    if (at == nullptr) return nullptr;
    items.push_back(item);
    if (*at != ',') at = skip_space(at, may_span_lines);
    has_more = *at == ',';
    at += std::size_t{has_more};
  }
  if (*at != ']') return nullptr;
  cell.set_list(first);
  return at + 1;
}

}  // namespace

const char* read_flat_json_row(const char* brace, bool may_span_lines, JsonScalars& scalars, JsonColumns& columns) {
  const std::size_t row = columns.rows();
  JsonField* field = &columns.root();
  const char* at = brace;
  do {
    ++at;
    if (may_span_lines) at = skip_space(at, true);
    if (JsonField* expected = field->next; expected != nullptr && begins_with_lead(at, *expected)) [[likely]] {
      field = expected;
      at += field->lead_size;
    } else {
      const Key key = learn_key(at, *field, may_span_lines, scalars, columns);
      if (key.field == nullptr) return nullptr;
      field = key.field;
      at = key.value;
    }
    const char* const value = at;
    at = scalars.read(value, JsonColumns::Cell{columns, *field, row});
    if (at == nullptr) [[unlikely]]
      at = read_list(value, may_span_lines, scalars, {columns, *field, row});
    if (at == nullptr) {
      field->lead[0] = '\xFF';  // Never in UTF-8. More space may have come to follow the colon, so learn it anew.
      return nullptr;
    }
    if (*at != ',') at = skip_space(at, may_span_lines);
  } while (*at == ',');
  return *at == '}' ? at + 1 : nullptr;
}

}  // namespace ovate
