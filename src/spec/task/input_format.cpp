#include "base/strings.h"
#include "spec/task/spec_parts.h"

namespace ovate {

namespace {

using Kind = InputFormat::Kind;

FlattenField read_flatten_field(const JsonReader& json) {
  using enum FlattenField::Kind;
  if (json.value().is_string()) return {.name = json.as_string(), .expression = json.as_string()};
  FlattenField field{
      .kind = json["type"].one_of<FlattenField::Kind>({{"root", Root}, {"path", Path}, {"jq", Jq}, {"tree", Tree}}),
      .name = json["name"].as_string(),
      .nodes = json["nodes"].strings()};
  field.expression =
      field.kind == Root || field.kind == Tree ? json["expr"].string_or(field.name) : json["expr"].as_string();
  if (field.kind == Tree && field.nodes.empty()) json["nodes"].expected("at least one field name");
  at_path(json, [&] { check_flatten_field(field); });
  return field;
}

FlattenSpec read_flatten_spec(const JsonReader& json) {
  FlattenSpec spec{.use_field_discovery = json["useFieldDiscovery"].bool_or(true)};
  for (const JsonReader& item : json["fields"].items()) {
    FlattenField field = read_flatten_field(item);
    if (std::ranges::find(spec.fields, field.name, &FlattenField::name) != spec.fields.end()) {
      item.reject(text("another field is named {} too", quoted_excerpt(field.name)));
    }
    spec.fields.push_back(std::move(field));
  }
  return spec;
}

void read_json_options(const JsonReader& json, InputFormat& format) {
  format.flatten = read_flatten_spec(json["flattenSpec"]);
  format.keep_null_columns = json["keepNullColumns"].bool_or(json["flattenSpec"] && format.flatten.use_field_discovery);
  const bool delimited = json["assumeNewlineDelimited"].bool_or(false);
  if (json["useJsonNodeReader"].bool_or(false) && delimited) {
    json.reject("useJsonNodeReader and assumeNewlineDelimited cannot both be true");
  }
  const JsonReader features = json["featureSpec"];
  if (!features) return;
  features.accept({});
  for (const auto& [name, value] : features.value().as_object()) {
    if (!features[name].bool_or(false)) continue;
    if (!is_supported_json_feature(name)) features[name].reject("ovate does not support this feature of Jackson's");
    format.json_features.push_back(name);
  }
}

void read_columns(const JsonReader& json, InputFormat& format) {
  format.columns = json["columns"].strings();
  format.list_delimiter = json["listDelimiter"].string_or(format.list_delimiter);
  if (format.list_delimiter.empty()) json["listDelimiter"].expected("at least one character");
}

void read_delimited_options(const JsonReader& json, InputFormat& format) {
  read_columns(json, format);
  format.delimiter = json["delimiter"].string_or(format.kind == Kind::Tsv ? "\t" : ",");
  if (format.delimiter.empty()) json["delimiter"].expected("at least one character");
  if (format.delimiter == format.list_delimiter) json["listDelimiter"].reject("must differ from the delimiter");
  format.skip_header_rows = read_count(json["skipHeaderRows"], 0);
  format.try_parse_numbers = json["tryParseNumbers"].bool_or(false);

  const JsonReader old_spelling = json["hasHeaderRow"];
  const JsonReader from_header = json["findColumnsFromHeader"];
  if (old_spelling && from_header && format.columns.empty())
    json.reject("hasHeaderRow and findColumnsFromHeader cannot both be set");
  format.find_columns_from_header = from_header.bool_or(format.columns.empty() && old_spelling.bool_or(false));
  if (format.find_columns_from_header) {
    format.columns.clear();
  } else if (format.columns.empty()) {
    json.reject("either list the columns, or set findColumnsFromHeader to true");
  }
  for (const std::string& column : format.columns) {
    if (column.find(format.delimiter) == std::string::npos) continue;
    json["columns"].reject(text("{} holds the delimiter", quoted_excerpt(column)));
  }
}

void read_binary_options(const JsonReader& json, InputFormat& format) {
  format.flatten = read_flatten_spec(json["flattenSpec"]);
  format.binary_as_string = json["binaryAsString"].bool_or(false);
  if (format.kind != Kind::Avro) return;
  format.extract_unions_by_type = json["extractUnionsByType"].bool_or(false);
  format.avro_reader_schema = json["schema"].value();
}

}  // namespace

InputFormat read_input_format(const JsonReader& json) {
  if (!json) json.expected(R"(an object such as {"type": "json"})");
  InputFormat format;
  format.kind = json["type"].one_of<Kind>({{"json", Kind::Json},
                                           {"csv", Kind::Csv},
                                           {"tsv", Kind::Tsv},
                                           {"regex", Kind::Regex},
                                           {"parquet", Kind::Parquet},
                                           {"orc", Kind::Orc},
                                           {"avro_ocf", Kind::Avro},
                                           {"arrow", Kind::Arrow}});
  if (format.kind == Kind::Json) {
    read_json_options(json, format);
  } else if (format.kind == Kind::Regex) {
    read_columns(json, format);
    format.pattern = json["pattern"].as_string();
  } else if (format.is_text()) {
    read_delimited_options(json, format);
  } else {
    read_binary_options(json, format);
  }
  return format;
}

}  // namespace ovate
