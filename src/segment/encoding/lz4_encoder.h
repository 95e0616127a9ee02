#pragma once

#include <string_view>

#include "base/buffer.h"

namespace ovate::encoding {

/// Appends at most 64 KB of values, each `value_bytes` wide, as a block in LZ4's standard format.
///
/// Druid compresses with LZ4 HC. On columns, the library's fast mode makes blocks up to three times as large as that,
/// and even the lowest level of HC costs more than the rest of an ingestion. Both treat every byte alike. This encoder
/// looks for matches only where values start, and comes close to HC's sizes at about the speed of the fast mode.
void append_lz4(std::string_view block, std::size_t value_bytes, Buffer<char>& out);

}  // namespace ovate::encoding
