#include "spec/extraction_spec.h"

#include <cmath>
#include <map>

#include "base/strings.h"
#include "column/convert.h"
#include "expression/java_string.h"
#include "expression/regex.h"
#include "spec/with_path.h"
#include "time/granularity.h"
#include "time/iso_time.h"
#include "time/time_pattern.h"

namespace ovate {
namespace {

using Result = std::optional<std::string>;
using Function = Extraction::Function;
using String = const std::string&;

Result text_of(const Value& value) { return value.is_null() ? Result() : java_text(value); }

/// Null stays null.
Function of_text(std::function<Result(String)> work) {
  return [work = std::move(work)](const Value& value) { return value.is_null() ? Result() : work(java_text(value)); };
}

Regex parse_regex(const JsonReader& json) {
  return with_path(json, [](String pattern) { return Regex(pattern); });
}

TimePattern parse_pattern(const JsonReader& json) {
  return with_path(json, [](String pattern) { return TimePattern(pattern); });
}

void refuse_other_languages(const JsonReader& locale) {
  if (!locale.string_or("en").starts_with("en")) locale.reject("only English is supported");
}

Function regex_group(const JsonReader& json) {
  return [regex = parse_regex(json["expr"]), group = json["index"].long_or(1),
          replaces = json["replaceMissingValue"].bool_or(false),
          replacement = json["replaceMissingValueWith"].optional_string()](const Value& value) -> Result {
    const Result text = text_of(value);
    const auto found = text ? regex.find_group(*text, group) : std::nullopt;
    if (!found) return replaces ? replacement : text;
    return is_null(*found) ? Result() : Result(*found);
  };
}

Function substring(const JsonReader& json) {
  const auto start = static_cast<std::size_t>(json["index"].long_or(0));
  if (json["index"].long_or(0) < 0) json["index"].expected("a position from 0");
  const std::int64_t length = json["length"].long_or(INT32_MAX);
  if (length <= 0) json["length"].expected("a positive length");
  return of_text(
      [=](String text) { return start < utf16_length(text) ? utf16_slice(text, start, start + length) : Result(); });
}

Function time_format(const JsonReader& json) {
  refuse_other_languages(json["locale"]);
  const auto pattern = json["format"] ? std::optional(parse_pattern(json["format"])) : std::nullopt;
  const TimeZone zone = json["timeZone"] ? with_path(json["timeZone"], TimeZone::named) : TimeZone();
  const Granularity buckets = json["granularity"] ? Granularity::from_json(json["granularity"]) : Granularity();
  return [=, as_millis = json["asMillis"].bool_or(false)](const Value& value) -> Result {
    if (value.is_null()) return std::nullopt;
    auto time = value.is_long() ? value.as_long() : as_millis ? parse_long(value.as_string()) : std::nullopt;
    if (!time) time = parse_instant(value.as_string());
    if (!kEternity.contains(*time)) refuse("timeFormat: {} milliseconds is too far from 1970", *time);
    const Instant start = buckets.bucket_start(*time);
    if (pattern) return pattern->format(start, zone);
    return as_millis ? number_text(start) : format_instant(start, zone);
  };
}

Function time_to_time(const JsonReader& json) {
  json.accept({"joda"});
  return of_text([from = parse_pattern(json["timeFormat"]), to = parse_pattern(json["resultFormat"])](String text) {
    const auto time = from.parse(text);
    return time ? to.format(*time) : text;
  });
}

Function string_format(const JsonReader& json) {
  const JsonReader handling = json["nullHandling"];
  const char* for_null = "null";
  if (handling)
    for_null = handling.one_of<const char*>({{"nullString", "null"}, {"emptyString", ""}, {"returnNull", nullptr}});
  with_path(json["format"], [](String format) {
    try {
      return java_format(format, Value::Array{""});
    } catch (const Error& error) {
      refuse("{}", error.what());
    }
  });
  return [for_null, format = json["format"].as_string()](const Value& value) -> Result {
    if (value.is_null() && for_null == nullptr) return std::nullopt;
    return java_format(format, Value::Array{value.is_null() ? for_null : java_text(value)});
  };
}

Function bucket(const JsonReader& json) {
  return of_text([size = json["size"].double_or(1), offset = json["offset"].double_or(0)](String text) -> Result {
    const auto number = parse_double(trim(text));
    if (!number) return std::nullopt;
    const double start = std::floor((*number - offset) / size) * size + offset;
    return static_cast<double>(truncate_to_long(start)) == start ? number_text(truncate_to_long(start))
                                                                 : number_text(start);
  });
}

Function letter_case(const JsonReader& json, std::string (*change)(std::string_view)) {
  const std::string language = json["locale"].string_or("").substr(0, 2);
  if (language == "tr" || language == "az" || language == "lt")
    json["locale"].reject("its rules for letter case are not supported");
  return of_text(change);
}

Function lookup(const JsonReader& json) {
  const JsonReader table = json["lookup"];
  json.accept({"injective", "optimize"});
  table.accept({"isOneToOne"});
  if (table["type"].string_or("") != "map")
    table.expected("a lookup of type map (registered lookups are not supported)");
  const JsonReader entries = table["map"];
  if (!entries.value().is_object()) entries.expected("an object");
  std::map<std::string, Result> map;
  for (const auto& [key, value] : entries.value().as_object()) map[key] = text_of(value);
  const bool retains = json["retainMissingValue"].bool_or(false);
  const Result replacement = json["replaceMissingValueWith"].optional_string();
  if (retains && replacement) json.reject("retainMissingValue and replaceMissingValueWith exclude each other");
  return [=, map = std::move(map)](const Value& value) {
    const Result key = text_of(value);
    const auto found = key ? map.find(*key) : map.end();
    return found != map.end() && found->second ? found->second : retains ? key : replacement;
  };
}

Function keep_if(std::function<bool(std::string_view)> passes) {
  return of_text([passes = std::move(passes)](String text) { return passes(text) ? text : Result(); });
}

Function parse_function(const JsonReader& json);

Function cascade(const JsonReader& json) {
  std::vector<Function> steps;
  for (const JsonReader& item : json["extractionFns"].items()) steps.push_back(parse_function(item));
  return [steps = std::move(steps)](Value value) {
    for (const Function& step : steps) {
      const Result result = step(value);
      value = result ? Value(*result) : Value();
    }
    return text_of(value);
  };
}

Function parse_function(const JsonReader& json) {
  const std::string type = json["type"].as_string();
  if (type == "identity") return text_of;
  if (type == "regex") return regex_group(json);
  if (type == "partial") return keep_if(std::bind_front(&Regex::occurs_in, parse_regex(json["expr"])));
  if (type == "searchQuery") return keep_if(parse_search_query(json["query"]));
  if (type == "substring") return substring(json);
  if (type == "strlen") return of_text([](String text) { return std::to_string(utf16_length(text)); });
  if (type == "timeFormat") return time_format(json);
  if (type == "time") return time_to_time(json);
  if (type == "lookup") return lookup(json);
  if (type == "cascade") return cascade(json);
  if (type == "stringFormat") return string_format(json);
  if (type == "upper" || type == "lower") return letter_case(json, type == "upper" ? to_upper_case : to_lower_case);
  if (type == "bucket") return bucket(json);
  json["type"].reject(text("the extraction function {} is not supported", quoted_excerpt(type)));
}

}  // namespace

ExtractionPtr parse_extraction(const JsonReader& json) {
  return json ? std::make_shared<Extraction>(parse_function(json)) : nullptr;
}

ExtractionPtr parse_lookup(const JsonReader& json) { return std::make_shared<Extraction>(lookup(json)); }

ExtractedColumn parse_extracted_column(const JsonReader& json) {
  if (!json.value().is_object()) return {json.as_string()};
  json.accept({"outputName", "outputType"});
  const std::string type = json["type"].string_or("default");
  if (type != "default" && type != "extraction") json["type"].expected(R"("default" or "extraction")");
  return {json["dimension"].as_string(), parse_extraction(json["extractionFn"])};
}

std::function<bool(std::string_view)> parse_search_query(const JsonReader& json) {
  const std::string type = json["type"].as_string();
  if (type == "all") return [](std::string_view) { return true; };
  if (type == "regex") {
    return [regex = parse_regex(json["pattern"])](std::string_view text) {
      return !is_null(text) && regex.occurs_in(text);
    };
  }
  if (type != "contains" && type != "insensitive_contains" && type != "fragment") {
    json["type"].expected("contains, insensitive_contains, fragment, regex or all");
  }
  const bool folds = type == "insensitive_contains" || !json["caseSensitive"].bool_or(false);
  std::vector<std::string> parts =
      type == "fragment" ? json["values"].strings() : std::vector{json["value"].as_string()};
  if (folds) std::ranges::transform(parts, parts.begin(), fold_case);
  return [folds, parts = std::move(parts)](std::string_view text) {
    const std::string folded = folds ? fold_case(text) : "";
    return !is_null(text) && std::ranges::all_of(parts, [&](String part) {
      return (folds ? std::string_view(folded) : text).find(part) != std::string_view::npos;
    });
  };
}

}  // namespace ovate
