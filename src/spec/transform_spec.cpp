#include "spec/transform_spec.h"

#include "base/error.h"
#include "base/strings.h"
#include "spec/filter_spec.h"

namespace ovate {

ExpressionPtr parse_expression(const JsonReader& json) {
  const std::string source = json.as_string();
  try {
    return Expression::parse(source);
  } catch (const BadRequest& error) {
    json.reject(error.what());
  }
}

TransformSpec parse_transform_spec(const JsonReader& json) {
  TransformSpec spec;
  for (const JsonReader& item : json["transforms"].items()) {
    if (item["type"].as_string() != "expression") item["type"].expected("\"expression\"");
    std::string name = item["name"].as_string();
    if (std::ranges::count(spec.transforms, name, &TransformSpec::Transform::name) > 0) {
      item["name"].reject(text("two transforms are named {}", quoted_excerpt(name)));
    }
    spec.transforms.push_back({std::move(name), parse_expression(item["expression"])});
  }
  if (json["filter"]) spec.filter = parse_filter(json["filter"]);
  return spec;
}

}  // namespace ovate
