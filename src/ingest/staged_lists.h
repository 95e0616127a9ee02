#pragma once

#include "ingest/ingest_spec.h"
#include "ingest/shared_dictionary.h"

// The rows of a multi-value dimension, between staging and encoding.

namespace ovate {

/// A row for each staged text, over a sorted table. It is multi-value unless each row has one item. The column's
/// dictionary must be sorted.
StringColumn parse_lists(std::span<const std::string_view> texts, const SharedDictionary& dictionary);

void put_in_declared_order(StringColumn& lists, MultiValueHandling handling);

/// Numbers lists in their order, item by item. An empty list ranks with [null], as in Druid.
Buffer<std::uint32_t> rank_lists(const StringColumn& lists);

}  // namespace ovate
