#include "expression/distinct_strings.h"

#include <absl/container/flat_hash_map.h>

namespace ovate {

DistinctStrings distinct_strings(const StringColumn& column) {
  constexpr std::uint32_t kUnseen = UINT32_MAX;
  const StringTable& table = *column.table;
  DistinctStrings distinct{{column.table}, Buffer<std::uint32_t>(column.ids.size())};
  absl::flat_hash_map<std::string_view, std::uint32_t> row_of_text;
  std::uint32_t row_of_null = kUnseen;
  const auto look_up = [&](std::uint32_t id) {
    const std::string_view entry = table.entries[id];
    std::uint32_t& row = is_null(entry) ? row_of_null : row_of_text.try_emplace(entry, kUnseen).first->second;
    if (row == kUnseen) {
      row = static_cast<std::uint32_t>(distinct.values.ids.size());
      distinct.values.ids.push_back(id);
    }
    return row;
  };
  if (table.entries.size() > 8 * column.ids.size()) {
    std::ranges::transform(column.ids, distinct.rows.begin(), look_up);
    return distinct;
  }
  Buffer<std::uint32_t> row_of_id(table.entries.size(), kUnseen);
  std::ranges::transform(column.ids, distinct.rows.begin(), [&](std::uint32_t id) {
    return row_of_id[id] != kUnseen ? row_of_id[id] : row_of_id[id] = look_up(id);
  });
  return distinct;
}

}  // namespace ovate
