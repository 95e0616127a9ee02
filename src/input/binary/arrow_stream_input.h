#pragma once

#include <memory>
#include <string>
#include <vector>

#include "input/binary/binary_input.h"

struct ArrowArrayStream;

namespace ovate {

class TableFile;

/// Rows that another library hands over through Arrow's C stream interface, such as a data frame's.
class ArrowStream {
 public:
  /// Takes the stream over. `name` stands for a file's name in messages.
  ArrowStream(ArrowArrayStream* stream, std::string name);
  ~ArrowStream();

  const std::vector<DeclaredColumn>& columns() const { return columns_; }
  /// Pulls batches only as morsels are asked for, from any thread but one at a time. Can be called once.
  std::unique_ptr<Input> open(const FieldSelection& fields, Job& job);

 private:
  std::unique_ptr<TableFile> table_;
  std::vector<DeclaredColumn> columns_;
  std::string name_;
};

}  // namespace ovate
