#pragma once

#include <string_view>

#include "base/buffer.h"

namespace ovate {

/// Writers make blocks of some tens of kilobytes, or of one row if that is larger.
inline constexpr std::size_t kMaxAvroBlockBytes = std::size_t{256} << 20;

/// Appends what a block expands to. Throws Error for an unknown codec, a damaged block, or one past the limit.
void expand_avro_block(std::string_view codec, std::string_view block, Buffer<char>& out);

}  // namespace ovate
