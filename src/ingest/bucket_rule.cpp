#include "ingest/bucket_rule.h"

#include "column/convert.h"
#include "ingest/loaded_column.h"

namespace ovate {

KeyTexts::KeyTexts(const PartitionKey& key, std::span<const Slice> slices, std::span<const std::uint32_t> rows) {
  Column stored = NullColumn{rows.size()};
  if (key.column != nullptr) stored = LoadedColumn(read_cells(slices, *key.column), *key.column).take(rows);
  if (auto* already_strings = std::get_if<StringColumn>(&stored)) {
    strings = std::move(*already_strings);
    return;
  }
  were_strings = std::holds_alternative<NullColumn>(stored);
  were_longs = std::holds_alternative<LongColumn>(stored);
  strings = std::get<StringColumn>(*to_strings(share(std::move(stored))));
}

}  // namespace ovate
