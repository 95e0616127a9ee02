#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "input/input.h"
#include "input/input_spec.h"

namespace ovate {

/// Joins the keys that lead to a value inside objects. It cannot occur in UTF-8.
inline constexpr char kKeySeparator = '\xFF';

/// Applies a flattenSpec to batches of any format. Not thread-safe, and cheap to make.
///
///     Flattener flattener(format.flatten, fields);
///     Batch rows = flattener.apply(read_columns(flattener.root_fields()));
class Flattener {
 public:
  /// A reader that follows keys may be asked for a chain of them, joined by kKeySeparator, as if it were one field.
  /// That saves building the objects on the way.
  enum class Reader : std::uint8_t { TopLevelOnly, FollowsKeys };

  Flattener(const FlattenSpec& spec, const FieldSelection& fields, Reader reader = Reader::TopLevelOnly);
  Flattener(Flattener&&) noexcept;
  ~Flattener();

  /// The fields that apply() needs.
  const FieldSelection& root_fields() const;
  /// The task's fields, from those. Leaves out what discovery would not find, such as objects. Throws Error if a jq
  /// program fails.
  Batch apply(Batch roots);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
