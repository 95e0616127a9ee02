#pragma once

#include <memory>
#include <string>
#include <vector>

#include "column/column_type.h"
#include "input/input.h"
#include "input/source_files.h"

namespace ovate {

/// The rows of Parquet, ORC, Avro or Arrow IPC files, with the format's flattenSpec applied. Morsels are numbered from
/// 0. `job` must outlive the result.
std::unique_ptr<Input> open_binary(std::vector<SourceFile> files, const InputFormat& format,
                                   const FieldSelection& fields, Job& job);

/// A top-level column, as its file declares it.
struct DeclaredColumn {
  std::string name;
  /// The type that holds its values best. Booleans are longs, and bytes are strings.
  ColumnType type;
  /// A timestamp or date, which reads as milliseconds since 1970.
  bool is_time = false;
  /// How Druid would read it differently, if so. A literal that completes "In the column X, ...".
  std::string_view correction;
};

std::vector<DeclaredColumn> declared_columns(const SourceFile& file, InputFormat::Kind kind, const Job& job);

}  // namespace ovate
