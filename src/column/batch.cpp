#include "column/batch.h"

namespace ovate {

ColumnPtr Batch::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &NamedColumn::name);
  return found == columns.end() ? nullptr : found->column;
}

ColumnPtr Batch::operator[](std::string_view name) const {
  ColumnPtr found = find(name);
  return found ? found : share(NullColumn{rows});
}

void Batch::set(std::string_view name, ColumnPtr column) {
  const auto found = std::ranges::find(columns, name, &NamedColumn::name);
  (found == columns.end() ? columns.emplace_back(std::string(name)) : *found).column = std::move(column);
}

Batch take(const Batch& batch, std::span<const std::uint32_t> rows) {
  Batch taken{.rows = rows.size()};
  for (const auto& [name, column] : batch.columns) taken.columns.push_back({name, share(take(*column, rows))});
  return taken;
}

}  // namespace ovate
