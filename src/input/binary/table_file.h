#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "input/binary/binary_input.h"

struct ArrowArrayStream;

namespace ovate {

inline constexpr std::size_t kBinaryBatchRows = 8192;

struct ValueOptions {
  /// The column is wanted as text, so a decimal keeps its digits. Otherwise it becomes a number.
  bool as_text = false;
  bool binary_as_string = false;

  /// For the members of a nested value.
  ValueOptions inside() const { return {.binary_as_string = binary_as_string}; }
};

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

/// These are loaded on demand, from typed_formats.
extern "C" {
std::unique_ptr<TableFile> open_typed_file(std::shared_ptr<const ReadableFile> file, const InputFormat& format,
                                           const Job& job);
std::unique_ptr<TableFile> open_foreign_stream(ArrowArrayStream* stream);
}

/// The rows of a table that is open already, and of unknown size.
std::unique_ptr<Input> open_table(std::unique_ptr<TableFile> table, std::string name, const FieldSelection& fields,
                                  Job& job);

}  // namespace ovate
