#include "spec/transform_spec.h"

#include "base/error.h"
#include "base/strings.h"
#include "spec/filter_spec.h"
#include "spec/with_path.h"

namespace ovate {

ExpressionPtr parse_expression(const JsonReader& json) { return with_path(json, Expression::parse); }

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
  spec.filter = parse_input_filter(json["filter"]);
  return spec;
}

}  // namespace ovate
