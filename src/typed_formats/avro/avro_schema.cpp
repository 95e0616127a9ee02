#include "typed_formats/avro/avro_schema.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/json.h"
#include "base/json_reader.h"
#include "base/strings.h"

namespace ovate {
namespace {

using Kind = AvroType::Kind;

constexpr std::array<std::string_view, 13> kKindNames{"null",   "boolean", "int", "long",   "float", "double", "bytes",
                                                      "string", "array",   "map", "record", "enum",  "fixed"};

std::optional<TimeUnit> time_unit_of(Kind kind, std::string_view logical_type) {
  if (kind == Kind::Int && logical_type == "date") return TimeUnit::Day;
  if (logical_type.starts_with("local-")) logical_type.remove_prefix(6);
  if (kind == Kind::Long && logical_type == "timestamp-millis") return TimeUnit::Milli;
  if (kind == Kind::Long && logical_type == "timestamp-micros") return TimeUnit::Micro;
  if (kind == Kind::Long && logical_type == "timestamp-nanos") return TimeUnit::Nano;
  return std::nullopt;
}

class Parser {
 public:
  explicit Parser(std::deque<AvroType>& types) : types_(types) {}

  const AvroType& parse(const JsonReader& json, const std::string& space) {
    if (json.value().is_array()) return parse_union(json, space);
    if (json.value().is_object() && !json["type"].value().is_string()) return parse(json["type"], space);
    const std::string name = json.value().is_object() ? json["type"].as_string() : json.as_string();
    const auto* known = std::ranges::find(kKindNames, name == "error" ? "record" : name);
    const auto kind = static_cast<Kind>(known - kKindNames.begin());
    if (known == kKindNames.end() || (kind >= Kind::Array && !json.value().is_object())) {
      for (const std::string& full_name : {text("{}.{}", space, name), name, "." + name}) {
        if (const auto found = named_.find(full_name); found != named_.end()) return *found->second;
      }
      json.reject(text("the type {} is not defined", quoted_excerpt(name)));
    }
    AvroType& type = types_.emplace_back(AvroType{kind, name});
    if (json.value().is_object()) parse_details(json, space, type);
    return type;
  }

 private:
  const AvroType& parse_union(const JsonReader& json, const std::string& space) {
    AvroType& type = types_.emplace_back(AvroType{Kind::Union, "union"});
    for (const JsonReader& branch : json.items()) {
      type.children.push_back(&parse(branch, space));
      if (type.children.back()->kind == Kind::Union) branch.reject("a union may not hold a union");
    }
    return type;
  }

  void parse_details(const JsonReader& json, std::string space, AvroType& type) {
    if (type.kind >= Kind::Record) space = define(json, space, type);
    if (type.kind == Kind::Array) type.children = {&parse(json["items"], space)};
    if (type.kind == Kind::Map) type.children = {&parse(json["values"], space)};
    if (type.kind == Kind::Fixed) type.fixed_size = static_cast<std::size_t>(json["size"].as_long());
    if (type.kind == Kind::Enum) {
      type.symbols = json["symbols"].strings();
      type.default_symbol = json["default"].optional_string();
    }
    for (const JsonReader& field : type.kind == Kind::Record ? json["fields"].items() : std::vector<JsonReader>()) {
      const Value* fallback = field.value().find("default");
      type.fields.push_back({field["name"].as_string(), field["aliases"].strings(), &parse(field["type"], space),
                             fallback != nullptr ? std::optional(*fallback) : std::nullopt});
    }
    const std::string logical_type = json["logicalType"].string_or("");
    type.time_unit = time_unit_of(type.kind, logical_type);
    if (logical_type == "decimal" && (type.kind == Kind::Bytes || type.kind == Kind::Fixed)) {
      type.decimal_scale = static_cast<int>(std::clamp<std::int64_t>(json["scale"].long_or(0), -1000, 1000));
    }
  }

  /// Returns the namespace of the types inside it.
  std::string define(const JsonReader& json, const std::string& enclosing, AvroType& type) {
    const std::string name = json["name"].as_string();
    const std::size_t dot = name.rfind('.');
    std::string space = dot != std::string::npos ? name.substr(0, dot) : json["namespace"].string_or(enclosing);
    type.name = name.substr(dot + 1);
    named_[text("{}.{}", space, type.name)] = &type;
    return space;
  }

  std::deque<AvroType>& types_;
  std::map<std::string, const AvroType*> named_;
};

bool is_readable_as(const AvroType& writer, const AvroType& reader) {
  const auto is_number = [](Kind kind) { return kind >= Kind::Int && kind <= Kind::Double; };
  const auto is_text = [](Kind kind) { return kind == Kind::Bytes || kind == Kind::String; };
  return writer.kind == reader.kind ||
         (is_number(writer.kind) && is_number(reader.kind) && writer.kind < reader.kind) ||
         (is_text(writer.kind) && is_text(reader.kind));
}

class Resolver {
 public:
  explicit Resolver(std::deque<AvroType>& types) : types_(types) {}

  const AvroType& resolve(const AvroType& writer, const AvroType& reader, std::size_t depth = 0) {
    if (depth > kMaxJsonDepth) fail("its types nest deeper than {} levels", kMaxJsonDepth);
    if (reader.kind == Kind::Union && writer.kind != Kind::Union)
      return resolve(writer, branch_for(writer, reader), depth);
    AvroType*& made = made_[{&writer, &reader}];
    if (made != nullptr) return *made;
    AvroType& type = *(made = &types_.emplace_back(writer));
    if (writer.kind == Kind::Union) {
      for (const AvroType*& branch : type.children) {
        if (branch->kind != Kind::Null) branch = &resolve(*branch, reader, depth + 1);
      }
      return type;
    }
    if (!is_readable_as(writer, reader))
      fail("the spec's schema has {} where the file has {}", reader.name, writer.name);
    if (!writer.children.empty()) type.children = {&resolve(*writer.children[0], *reader.children[0], depth + 1)};
    if (writer.kind == Kind::Record) resolve_fields(type, reader, depth);
    if (reader.kind == Kind::Bytes || reader.kind == Kind::String) type.kind = reader.kind;
    type.is_promoted = writer.kind <= Kind::Long && reader.kind > Kind::Long;
    for (std::string& symbol : type.symbols) {
      if (std::ranges::count(reader.symbols, symbol) == 0) symbol = reader.default_symbol.value_or(symbol);
    }
    return type;
  }

 private:
  static const AvroType& branch_for(const AvroType& writer, const AvroType& reader) {
    for (const AvroType* branch : reader.children) {
      if (branch->name == writer.name) return *branch;
    }
    for (const AvroType* branch : reader.children) {
      if (is_readable_as(writer, *branch)) return *branch;
    }
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the schema owns every type.
    return reader.children.empty() ? writer : *reader.children.back();
  }

  void resolve_fields(AvroType& record, const AvroType& reader, std::size_t depth) {
    for (AvroType::Field& field : record.fields) field.is_wanted = false;
    for (const AvroType::Field& wanted : reader.fields) {
      const auto written = std::ranges::find_if(record.fields, [&](const AvroType::Field& field) {
        return !field.is_wanted && (field.name == wanted.name || std::ranges::count(wanted.aliases, field.name) > 0);
      });
      if (written != record.fields.end()) {
        *written = {.name = wanted.name, .type = &resolve(*written->type, *wanted.type, depth + 1)};
      } else if (wanted.default_value) {
        record.fields.push_back({.name = wanted.name, .default_value = wanted.default_value});
      } else {
        fail("it lacks the field {}, for which the spec's schema has no default", quoted_excerpt(wanted.name));
      }
    }
  }

  std::deque<AvroType>& types_;
  std::map<std::pair<const AvroType*, const AvroType*>, AvroType*> made_;
};

}  // namespace

const AvroType& AvroSchemas::parse(const Value& schema) {
  return Parser(types_).parse(JsonReader(schema, "schema"), "");
}

const AvroType& AvroSchemas::resolve(const AvroType& writer, const AvroType& reader) {
  return Resolver(types_).resolve(writer, reader);
}

const AvroType& without_null(const AvroType& type) {
  const AvroType* found = &type;
  if (type.kind == Kind::Union && type.children.size() == 2) {
    if (type.children[1]->kind == Kind::Null) found = type.children[0];
    if (type.children[0]->kind == Kind::Null) found = type.children[1];
  }
  return *found;
}

ColumnType column_type_of(const AvroType& optional) {
  const AvroType& type = without_null(optional);
  if (type.decimal_scale) return decimal_type(*type.decimal_scale);
  if (type.is_promoted) return {ColumnType::Kind::Double};
  switch (type.kind) {
    case Kind::Boolean:
    case Kind::Int:
    case Kind::Long:
      return {ColumnType::Kind::Long};
    case Kind::Float:
      return {ColumnType::Kind::Float};
    case Kind::Double:
      return {ColumnType::Kind::Double};
    case Kind::Array:
      return list_type(column_type_of(*type.children[0]));
    case Kind::Map:
    case Kind::Record:
    case Kind::Union:
      return {ColumnType::Kind::Json};
    default:
      return {ColumnType::Kind::String};
  }
}

}  // namespace ovate
