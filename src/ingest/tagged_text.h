#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/value.h"

// Until a segment is built, a list, an object, or a number among strings waits as a string of bytes, so that one
// dictionary, one rollup and one spill format serve every column. Its first byte is one that UTF-8 never has.

namespace ovate {

inline constexpr char kTag = '\xFF';

inline bool is_tagged(std::string_view text) { return !text.empty() && text.front() == kTag; }

/// Appends a string as it is, and any other value tagged. The value must not be null.
void append_as_text(std::string& out, const Value& value);
/// Appends a tagged list of strings and nulls.
void append_list_as_text(std::string& out, const std::vector<std::string_view>& items);

/// A list of strings as their ids in the column's dictionary, in two bytes each if `are_small`. `out` must have room
/// for id_list_bytes. Returns the end.
char* write_id_list(char* out, std::span<const std::uint32_t> ids, bool are_small);
constexpr std::size_t id_list_bytes(std::size_t ids, bool are_small) { return 2 + ids * (are_small ? 2 : 4); }
bool is_id_list(std::string_view text);
void append_ids_of_list(Buffer<std::uint32_t>& ids, std::string_view id_list);

Value value_of_text(std::string_view text);
/// Appends views of a tagged list's strings and nulls, or of an untagged text itself.
void append_items_of_text(Buffer<std::string_view>& items, std::string_view text);

}  // namespace ovate
