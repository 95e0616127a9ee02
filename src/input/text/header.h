#pragma once

#include <string>
#include <string_view>

#include "input/text/text_layout.h"

namespace ovate {

/// find_layout for CSV and TSV, with `head` past any byte order mark.
TextLayout find_delimited_layout(std::string_view head, bool is_whole, const std::string& name,
                                 const InputFormat& format, const FieldSelection& fields, Job& job);

/// What Druid calls the column at a position, counted from 0, that has no name.
std::string default_column_name(std::size_t position);

}  // namespace ovate
