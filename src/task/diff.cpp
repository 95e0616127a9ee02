#include "task/diff.h"

#include <cmath>
#include <set>

#include "task/diff_checksum.h"
#include "task/workspace_read.h"

namespace ovate {
namespace {

struct Side {
  std::map<std::string, ColumnType> types;
  ChunkChecksums chunks;
};

std::vector<Interval> common_chunks(Catalog& catalog, const DiffRequest& request) {
  std::vector<Interval> all;
  for (const std::string& datasource : {request.left, request.right}) {
    const auto timeline = catalog.timeline(datasource);
    if (timeline->segments().empty()) refuse("the datasource {} has no segments", datasource);
    for (const SegmentPart& part : timeline->visible_parts()) all.push_back(part.interval);
  }
  return join_overlapping(std::move(all));
}

Side read_side(Workspace& workspace, const std::string& datasource, const DiffRequest& request,
               const std::vector<Interval>& chunks, Job& job) {
  const auto is_ignored = [&](const std::string& name) {
    return name != kTimeColumn && std::ranges::count(request.ignored_columns, name) > 0;
  };
  const ReadPlan plan =
      plan_read({.datasource = datasource, .intervals = request.intervals}, read_source(workspace), job);
  Side side;
  for (const OutputField& field : plan.fields) {
    if (!is_ignored(field.name)) side.types[field.name] = field.type;
  }
  read_splits(plan.splits, reader_options(workspace.options()), job, [&](Batch batch) -> Delivery {
    std::erase_if(batch.columns, [&](const NamedColumn& column) { return is_ignored(column.name); });
    return [&side, checksums = checksums_of(batch, chunks)] {
      for (const auto& [chunk, checksum] : checksums) side.chunks[chunk].add(checksum);
    };
  });
  return side;
}

template <class Map>
std::set<typename Map::key_type> keys_of_both(const Map& left, const Map& right) {
  std::set<typename Map::key_type> keys;
  for (const auto& entry : left) keys.insert(entry.first);
  for (const auto& entry : right) keys.insert(entry.first);
  return keys;
}

Value schema_differences(const Side& left, const Side& right) {
  Value differences = Value::array();
  for (const std::string& name : keys_of_both(left.types, right.types)) {
    const auto type_in = [&](const Side& side) {
      return side.types.contains(name) ? Value(side.types.at(name).signature()) : Value();
    };
    if (type_in(left) == type_in(right)) continue;
    differences.push_back(Value::object({{"column", name}, {"types", Value::array({type_in(left), type_in(right)})}}));
  }
  return differences;
}

/// A harmless cause that a difference may have.
Value hint_for(const ColumnType& type, const ColumnChecksum& left, const ColumnChecksum& right) {
  if (type.kind == ColumnType::Kind::Complex) return "a sketch's bytes can differ for the same input";
  const double rounding = (type.kind == ColumnType::Kind::Float ? 1e-6 : 1e-12) * left.magnitude;
  if (rounding > 0 && std::abs(left.total - right.total) <= rounding) return "the totals agree but for rounding";
  return {};
}

Value compare_chunk(Interval chunk, Checksum& left, Checksum& right, std::map<std::string, ColumnType>& types) {
  Value columns = Value::array();
  for (const std::string& name : keys_of_both(left.columns, right.columns)) {
    const ColumnChecksum& ours = left.columns[name];
    const ColumnChecksum& theirs = right.columns[name];
    if (ours.hash == theirs.hash) continue;
    const Value checksums = Value::array({text("{:016x}", ours.hash), text("{:016x}", theirs.hash)});
    columns.push_back(
        Value::object({{"column", name}, {"checksums", checksums}, {"hint", hint_for(types[name], ours, theirs)}}));
  }
  return Value::object({{"interval", format_interval(chunk)},
                        {"same", left.rows == right.rows && left.hash == right.hash},
                        {"rows", Value::array({left.rows, right.rows})},
                        {"columns", std::move(columns)}});
}

}  // namespace

Value diff_datasources(Workspace& workspace, const DiffRequest& request, Job& job) {
  const std::vector<Interval> chunks = common_chunks(workspace.catalog(), request);
  Side left = read_side(workspace, request.left, request, chunks, job);
  Side right = read_side(workspace, request.right, request, chunks, job);
  const Value schema = schema_differences(left, right);
  bool same = schema.as_array().empty();
  Value compared = Value::array();
  for (const Interval chunk : keys_of_both(left.chunks, right.chunks)) {
    compared.push_back(compare_chunk(chunk, left.chunks[chunk], right.chunks[chunk], left.types));
    same = same && compared.as_array().back()["same"].as_bool();
  }
  return Value::object({{"same", same},
                        {"dataSources", Value::array({request.left, request.right})},
                        {"schema", schema},
                        {"chunks", std::move(compared)}});
}

}  // namespace ovate
