#pragma once

#include <functional>
#include <string_view>

#include "base/json_reader.h"
#include "expression/extraction.h"

namespace ovate {

/// An extractionFn; nullptr if the value is absent. Throws BadRequest.
ExtractionPtr parse_extraction(const JsonReader& json);

/// The lookup, retainMissingValue and replaceMissingValueWith of an extractionFn or a dimension spec.
ExtractionPtr parse_lookup(const JsonReader& json);

/// A column's name, or a dimension spec of the type default or extraction.
ExtractedColumn parse_extracted_column(const JsonReader& json);

/// The query of a search, a search filter or a searchQuery extraction, as a test of a string, which may be null.
std::function<bool(std::string_view)> parse_search_query(const JsonReader& json);

}  // namespace ovate
