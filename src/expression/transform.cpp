#include "expression/transform.h"

#include "expression/expression.h"
#include "expression/field_names.h"
#include "expression/filter.h"

namespace ovate {

std::vector<std::string> TransformSpec::required_fields() const {
  std::vector<std::string> fields;
  for (const Transform& transform : transforms) add_fields(fields, transform.expression->required_fields());
  if (filter) add_fields(fields, filter->required_fields());
  return fields;
}

Batch TransformSpec::apply(const Batch& fields, BadValues& failures) const {
  Batch transformed = fields;
  for (const auto& [name, expression] : transforms) {
    transformed.set(name, expression->evaluate_input(fields, name, failures));
  }
  return transformed;
}

Buffer<std::uint32_t> TransformSpec::passing_rows(const Batch& transformed) const {
  return filter->passing_rows(transformed);
}

}  // namespace ovate
