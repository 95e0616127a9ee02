#pragma once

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

Value value_of_text(std::string_view text);
/// Appends views of a tagged list's strings and nulls, or of an untagged text itself.
void append_items_of_text(Buffer<std::string_view>& items, std::string_view text);

}  // namespace ovate
