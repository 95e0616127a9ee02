#include "expression/coercion.h"
#include "expression/node.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;
using MaybeType = std::optional<Kind>;

MaybeType changed(MaybeType type, Kind (*change)(Kind)) { return type ? MaybeType(change(*type)) : std::nullopt; }

/// Of every `step`th type from `first`, and the last.
MaybeType widest(std::span<const MaybeType> types, std::size_t first = 0, std::size_t step = 1) {
  MaybeType result = types.empty() ? std::nullopt : types.back();
  for (std::size_t i = first; i < types.size(); i += step) {
    if (const MaybeType type = types[i]) result = wider_type(result.value_or(*type), *type);
  }
  return result;
}

MaybeType named_type(const Value& name) {
  try {
    return name.is_string() ? MaybeType(ColumnType::parse(name.as_string()).kind) : std::nullopt;
  } catch (const BadRequest&) {
    return std::nullopt;
  }
}

MaybeType infer(const Node& node, std::span<const MaybeType> fields, const std::vector<MaybeType>& parameters) {
  if (node.kind == Node::Kind::Constant) return node.type;
  if (node.kind == Node::Kind::Parameter) return parameters[node.slot];
  if (node.kind == Node::Kind::Field) return fields[node.slot] == Kind::Float ? Kind::Double : fields[node.slot];
  std::vector<MaybeType> types;
  for (const Node& argument : node.arguments) types.push_back(infer(argument, fields, parameters));
  switch (node.function->gives) {
    case Gives::Long:
      return Kind::Long;
    case Gives::Double:
      return Kind::Double;
    case Gives::String:
      return Kind::String;
    case Gives::Strings:
      return Kind::StringArray;
    case Gives::Json:
      return Kind::Json;
    case Gives::Arithmetic:
      return types[0] && types[1] && types[0] != types[1] ? Kind::Double : widest(types);
    case Gives::Widest:
      return widest(types);
    case Gives::SearchedBranch:
      return widest(types, 1, 2);
    case Gives::SimpleBranch:
      return widest(types, 2, 2);
    case Gives::First:
      return types.front();
    case Gives::Last:
      return types.back();
    case Gives::Named:
      return named_type(node.arguments.back().constant);
    case Gives::ArrayOfWidest:
      return changed(widest(types), array_type);
    case Gives::ArrayOfFirst:
      return changed(types.front(), array_type);
    case Gives::ArrayOfLast:
      return changed(types.back(), array_type);
    case Gives::ItemOfFirst:
      return changed(types.front(), item_type);
    case Gives::ArrayOfLambda:
      break;
  }
  std::vector<MaybeType> inner = parameters;
  for (const MaybeType type : types) inner.push_back(changed(type, item_type));
  return changed(infer(node.lambda[0], fields, inner), array_type);
}

}  // namespace

MaybeType infer_type(const Node& node, std::span<const MaybeType> fields) { return infer(node, fields, {}); }

}  // namespace ovate
