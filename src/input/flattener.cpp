#include "input/flattener.h"

#include <algorithm>
#include <unordered_set>

#include "base/error.h"
#include "base/strings.h"
#include "input/flatten/extractor.h"

namespace ovate {
namespace {

using Names = std::unordered_set<std::string>;

Extractor compile(const FlattenField& field) {
  switch (field.kind) {
    case FlattenField::Kind::Path:
      return compile_json_path(field.expression);
    case FlattenField::Kind::Jq:
      return compile_jq(field.expression);
    case FlattenField::Kind::Tree:
      return {field.nodes};
    default:
      return {{field.expression.empty() ? field.name : field.expression}};
  }
}

struct Extraction {
  std::string name;
  Extractor extractor;
  /// The column that the reader gives for the first `keys_followed` keys. With none, the whole row is needed.
  std::string source;
  std::size_t keys_followed = 0;

  bool is_source_itself() const {
    return keys_followed > 0 && keys_followed == extractor.keys.size() && !extractor.rest;
  }

  Value from(const Value& value) const {
    const Value* reached = &value;
    for (std::size_t i = keys_followed; i < extractor.keys.size(); ++i) reached = &(*reached)[extractor.keys[i]];
    try {
      return extractor.rest ? extractor.rest(*reached) : *reached;
    } catch (const Error& error) {
      fail("cannot flatten the field {}: {}", quoted_excerpt(name), error.what());
    }
  }

  ColumnPtr from(const ColumnPtr& column) const {
    if (is_source_itself()) return column;
    const auto* mixed = std::get_if<ValueColumn>(column.get());
    std::vector<Value> values(row_count(*column));
    for (std::size_t row = 0; row < values.size(); ++row) {
      values[row] = mixed != nullptr ? from(mixed->values[row]) : from(value_at(*column, row));
    }
    return share(column_of(std::move(values)));
  }
};

std::string chain_of(std::span<const std::string> keys) { return join(keys, std::string_view(&kKeySeparator, 1)); }

/// Each row as an object of its fields that are not null.
ColumnPtr whole_rows(const Batch& roots) {
  ValueColumn rows{std::vector<Value>(roots.rows, Value::Object())};
  for (const auto& [name, column] : roots.columns) {
    for (std::size_t row = 0; row < roots.rows; ++row) {
      Value value = value_at(*column, row);
      if (!value.is_null()) rows.values[row].as_object().emplace_back(name, std::move(value));
    }
  }
  return share(std::move(rows));
}

bool is_container(const Value& value) { return value.is_array() || value.is_object(); }

bool is_nested(const Value& value) {
  return value.is_object() || (value.is_array() && std::ranges::any_of(value.as_array(), is_container));
}

/// The column with its objects and arrays of containers made null, or nullptr if that leaves nothing.
ColumnPtr without_nested_values(const ColumnPtr& column) {
  const auto* mixed = std::get_if<ValueColumn>(column.get());
  if (mixed == nullptr || std::ranges::none_of(mixed->values, is_nested)) return column;
  std::vector<Value> values;
  for (const Value& value : mixed->values) values.push_back(is_nested(value) ? Value() : value);
  Column flat = column_of(std::move(values));
  return std::holds_alternative<NullColumn>(flat) ? nullptr : share(std::move(flat));
}

}  // namespace

struct Flattener::State {
  std::vector<Extraction> extractions;
  FieldSelection roots;
  Names flattened;
  /// The top-level fields that the task names, and those that it must not discover.
  Names named;
  Names excluded;
  bool discovers = false;
  bool discovers_nested = false;

  /// Follows as many keys as it can: up to the first value that is needed whole anyway.
  void choose_sources(Reader reader) {
    Names whole = named;
    for (const Extraction& extraction : extractions) whole.insert(chain_of(extraction.extractor.keys));
    const bool follows_keys = reader == Reader::FollowsKeys && !roots.discover_nested;
    for (Extraction& extraction : extractions) {
      const std::span<const std::string> keys = extraction.extractor.keys;
      while (extraction.keys_followed < keys.size()) {
        extraction.source = chain_of(keys.first(++extraction.keys_followed));
        if (!follows_keys || whole.contains(extraction.source)) break;
      }
    }
  }

  /// The sources that are used in no other way than the task's fields of one kind are.
  std::vector<std::string> sources_used_only_as(const std::vector<std::string>& of_kind) const {
    const Names kind(of_kind.begin(), of_kind.end());
    Names so_used;
    Names otherwise_used;
    for (const std::string& name : named) (kind.contains(name) ? so_used : otherwise_used).insert(name);
    for (const Extraction& extraction : extractions) {
      const bool is_discovered = roots.discover && !excluded.contains(extraction.source) &&
                                 !flattened.contains(extraction.source) && !named.contains(extraction.source) &&
                                 extraction.keys_followed == 1;
      const bool is_so_used = extraction.is_source_itself() && kind.contains(extraction.name) && !is_discovered;
      (is_so_used ? so_used : otherwise_used).insert(extraction.source);
    }
    std::erase_if(so_used, [&](const std::string& name) { return otherwise_used.contains(name); });
    return {so_used.begin(), so_used.end()};
  }
};

Flattener::Flattener(const FlattenSpec& spec, const FieldSelection& fields, Reader reader)
    : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.named = {fields.named.begin(), fields.named.end()};
  state.excluded = {fields.excluded.begin(), fields.excluded.end()};
  state.discovers = fields.discover && spec.use_field_discovery;
  state.discovers_nested = state.discovers && fields.discover_nested;
  for (const FlattenField& field : spec.fields) {
    state.flattened.insert(field.name);
    if (state.named.erase(field.name) > 0 || (fields.discover && !state.excluded.contains(field.name))) {
      state.extractions.push_back({field.name, compile(field)});
    }
  }

  FieldSelection& roots = state.roots = fields;
  const bool needs_all = std::ranges::any_of(state.extractions, [](const auto& e) { return e.extractor.keys.empty(); });
  roots.discover = state.discovers || needs_all;
  roots.discover_nested = state.discovers_nested || needs_all;
  if (needs_all) roots.excluded.clear();
  if (spec.fields.empty()) return;
  state.choose_sources(reader);
  std::erase_if(roots.named, [&](const std::string& name) { return state.flattened.contains(name); });
  Names asked_for = state.named;
  for (const Extraction& extraction : state.extractions) {
    if (extraction.keys_followed > 0 && asked_for.insert(extraction.source).second)
      roots.named.push_back(extraction.source);
  }
  roots.numeric = needs_all ? std::vector<std::string>() : state.sources_used_only_as(fields.numeric);
  roots.textual = needs_all ? std::vector<std::string>() : state.sources_used_only_as(fields.textual);
}

Flattener::Flattener(Flattener&&) noexcept = default;
Flattener::~Flattener() = default;

const FieldSelection& Flattener::root_fields() const { return state_->roots; }

Batch Flattener::apply(Batch roots) {
  const State& state = *state_;
  if (state.flattened.empty() && (!state.discovers || state.discovers_nested)) return roots;
  Batch batch{.rows = roots.rows};
  ColumnPtr rows;
  for (const Extraction& extraction : state.extractions) {
    if (extraction.keys_followed == 0 && !rows) rows = whole_rows(roots);
    batch.columns.push_back(
        {extraction.name, extraction.from(extraction.keys_followed == 0 ? rows : roots[extraction.source])});
  }
  for (auto& [name, column] : roots.columns) {
    if (!state.named.contains(name)) {
      const bool is_discovered = state.discovers && !state.flattened.contains(name) && !state.excluded.contains(name) &&
                                 name.find(kKeySeparator) == std::string::npos;
      column = !is_discovered ? nullptr : state.discovers_nested ? column : without_nested_values(column);
    }
    if (column) batch.columns.push_back({std::move(name), std::move(column)});
  }
  return batch;
}

void check_flatten_field(const FlattenField& field) { compile(field); }

}  // namespace ovate
