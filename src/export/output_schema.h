#pragma once

#include <map>
#include <string>
#include <vector>

#include "export/output_field.h"
#include "query/query_plan.h"

namespace ovate {

/// The columns of some segments, in the order of their first appearance, each in a type that holds all of its values.
class SchemaUnion {
 public:
  void add(const std::string& name, const ColumnType& type, bool is_multi_value);
  void add(const SegmentReader& segment);

  const std::vector<OutputField>& fields() const { return fields_; }
  /// The field, or nullptr.
  const OutputField* find(const std::string& name) const;

 private:
  std::vector<OutputField> fields_{{std::string(kTimeColumn), {ColumnType::Kind::Long}, true}};
  std::map<std::string, std::size_t> positions_{{std::string(kTimeColumn), 0}};
};

/// The columns of a query's rows, or just those that are `chosen`. In a scan, one that nothing has is a null string.
std::vector<OutputField> result_fields(const QueryPlan& plan, const SchemaUnion& stored,
                                       const std::vector<std::string>& chosen);

}  // namespace ovate
