#include "ingest/tagged_text.h"

#include "column/column.h"
#include "ingest/plain_bytes.h"

// After the tag, a value is its Value::Kind in one byte, and then: nothing; a byte; eight bytes; a 4-byte length and
// the text; or a 4-byte count and the items, each of an object's after its name. A list of ids has a byte of its
// own in place of the kind, and then just the ids.

namespace ovate {
namespace {

using Kind = Value::Kind;

constexpr char kSmallIds = 'i';
constexpr char kLargeIds = 'I';

template <class Id>
char* write_ids(char* __restrict out, std::span<const std::uint32_t> ids) {
  for (const std::uint32_t wide : ids) {
    const auto id = static_cast<Id>(wide);
    std::memcpy(std::exchange(out, out + sizeof id), &id, sizeof id);
  }
  return out;
}

template <class Id>
void append_ids(Buffer<std::uint32_t>& ids, std::string_view bytes) {
  std::uint32_t* __restrict out = ids.extend(bytes.size() / sizeof(Id));
  for (std::size_t i = 0; i < bytes.size() / sizeof(Id); ++i) {
    Id id;
    std::memcpy(&id, bytes.data() + i * sizeof id, sizeof id);
    out[i] = id;
  }
}

void put_count(std::string& out, std::size_t count) { put(out, static_cast<std::uint32_t>(count)); }

void put_value(std::string& out, const Value& value) {
  out.push_back(static_cast<char>(value.kind()));
  if (value.is_bool()) put(out, value.as_bool());
  if (value.is_long()) put(out, value.as_long());
  if (value.is_double()) put(out, value.as_double());
  if (value.is_string() || value.is_bytes()) put_text(out, value.as_string());
  if (value.is_array()) {
    put_count(out, value.as_array().size());
    for (const Value& item : value.as_array()) put_value(out, item);
  }
  if (value.is_object()) {
    put_count(out, value.as_object().size());
    for (const auto& [name, member] : value.as_object()) {
      put_text(out, name);
      put_value(out, member);
    }
  }
}

Value get_value(std::string_view& at) {
  switch (get<Kind>(at)) {
    case Kind::Null:
      break;
    case Kind::Bool:
      return get<bool>(at);
    case Kind::Long:
      return get<std::int64_t>(at);
    case Kind::Double:
      return get<double>(at);
    case Kind::String:
      return get_text(at);
    case Kind::Bytes:
      return Value::bytes(std::string(get_text(at)));
    case Kind::Array: {
      Value::Array items(get<std::uint32_t>(at));
      for (Value& item : items) item = get_value(at);
      return items;
    }
    case Kind::Object: {
      Value::Object members(get<std::uint32_t>(at));
      for (auto& [name, member] : members) {
        name = get_text(at);
        member = get_value(at);
      }
      return members;
    }
  }
  return {};
}

}  // namespace

void append_as_text(std::string& out, const Value& value) {
  if (value.is_string()) {
    out += value.as_string();
  } else {
    out.push_back(kTag);
    put_value(out, value);
  }
}

void append_list_as_text(std::string& out, const std::vector<std::string_view>& items) {
  out.append({kTag, static_cast<char>(Kind::Array)});
  put_count(out, items.size());
  for (const std::string_view item : items) {
    out.push_back(static_cast<char>(is_null(item) ? Kind::Null : Kind::String));
    if (!is_null(item)) put_text(out, item);
  }
}

char* write_id_list(char* out, std::span<const std::uint32_t> ids, bool are_small) {
  *out++ = kTag;
  *out++ = are_small ? kSmallIds : kLargeIds;
  return are_small ? write_ids<std::uint16_t>(out, ids) : write_ids<std::uint32_t>(out, ids);
}

bool is_id_list(std::string_view text) { return is_tagged(text) && (text[1] == kSmallIds || text[1] == kLargeIds); }

void append_ids_of_list(Buffer<std::uint32_t>& ids, std::string_view id_list) {
  (id_list[1] == kSmallIds ? append_ids<std::uint16_t> : append_ids<std::uint32_t>)(ids, id_list.substr(2));
}

Value value_of_text(std::string_view text) {
  if (!is_tagged(text)) return is_null(text) ? Value() : Value(text);
  std::string_view at = text.substr(1);
  return get_value(at);
}

void append_items_of_text(Buffer<std::string_view>& items, std::string_view text) {
  if (!is_tagged(text)) return items.push_back(text);
  std::string_view at = text.substr(2);
  for (auto count = get<std::uint32_t>(at); count > 0; --count) {
    items.push_back(get<Kind>(at) == Kind::Null ? std::string_view() : get_text(at));
  }
}

}  // namespace ovate
