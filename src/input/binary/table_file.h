#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bridge/logical_values.h"
#include "input/binary/binary_input.h"

namespace ovate {

inline constexpr std::size_t kBinaryBatchRows = 8192;

/// A top-level column to read.
struct ChosenColumn {
  /// Among TableFile::columns().
  std::size_t index = 0;
  /// Its name in batches.
  std::string name;
  ValueOptions options;
};

/// Some consecutive rows of a file: a row group, a stripe or a few blocks. It needs its TableFile to stay alive.
class TablePart {
 public:
  virtual ~TablePart() = default;

  /// The chosen columns of the next rows, or nothing at the end.
  virtual std::optional<Batch> next() = 0;

  std::uint64_t rows = 0;
  /// Its share of the file's size.
  std::uint64_t bytes = 0;
};

/// An open file of a typed format. Its parts may be read at the same time; it is not thread-safe otherwise. Errors
/// need not name the file, and may be of any exception type.
class TableFile {
 public:
  virtual ~TableFile() = default;

  virtual std::vector<DeclaredColumn> columns() const = 0;
  /// Called once, before next_part().
  virtual void choose(std::vector<ChosenColumn> chosen) = 0;
  /// In the file's order, then nullptr. Leaves the decoding to the part.
  virtual std::unique_ptr<TablePart> next_part() = 0;
};

std::unique_ptr<TableFile> open_parquet(std::shared_ptr<const ReadableFile> file, const Job& job);
std::unique_ptr<TableFile> open_orc(std::shared_ptr<const ReadableFile> file);
std::unique_ptr<TableFile> open_arrow_ipc(std::shared_ptr<const ReadableFile> file);
std::unique_ptr<TableFile> open_avro(const std::shared_ptr<const ReadableFile>& file, const InputFormat& format);

/// The rows of a table that is open already, and of unknown size.
std::unique_ptr<Input> open_table(std::unique_ptr<TableFile> table, std::string name, const FieldSelection& fields,
                                  Job& job);

/// Adds the column's name to an Error from `read`.
template <class Read>
NamedColumn read_column(const ChosenColumn& chosen, const Read& read) {
  try {
    return {chosen.name, share(read())};
  } catch (const Error& error) {
    fail("column \"{}\": {}", chosen.name, error.what());
  }
}

}  // namespace ovate
