#pragma once

#include "base/value.h"
#include "segment/encoding/bytes.h"

// Smile, Jackson's binary JSON, in which a nested column keeps each row whole.
namespace ovate::encoding {

/// Bytes are written as Base64 text.
void append_smile(const Value& value, Buffer<char>& out);
/// Big numbers become doubles, and binary values Base64 text.
Value parse_smile(std::string_view bytes);

}  // namespace ovate::encoding
