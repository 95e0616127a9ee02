#pragma once

#include <memory>
#include <vector>

#include "input/input.h"
#include "input/input_spec.h"

namespace ovate {

/// Applies a flattenSpec to batches of any format. Not thread-safe.
///
///     Flattener flattener(format.flatten, fields);
///     Batch rows = flattener.apply(read_columns(flattener.root_fields()));
class Flattener {
 public:
  Flattener(const FlattenSpec& spec, const FieldSelection& fields);
  Flattener(Flattener&&) noexcept;
  ~Flattener();

  /// The top-level fields that apply() needs.
  const FieldSelection& root_fields() const;
  /// The task's fields, from the top-level ones. Leaves out what discovery would not find, such as objects.
  Batch apply(Batch roots);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
