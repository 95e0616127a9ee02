#include "input/binary/binary_kind.h"

#include <algorithm>

namespace ovate {

using namespace std::string_view_literals;
using Kind = InputFormat::Kind;

std::optional<Kind> binary_kind(std::string_view head) {
  if (head.starts_with("PAR1\x15")) return Kind::Parquet;
  if (head.starts_with("Obj\1")) return Kind::Avro;
  if (head.starts_with("ARROW1\0"sv) || head.starts_with("\xFF\xFF\xFF\xFF")) return Kind::Arrow;
  // A header such as ORCID could begin a text.
  const auto is_binary = [](char byte) { return byte >= 0 && byte < '\t'; };
  if (head.starts_with("ORC") && std::ranges::any_of(head, is_binary)) return Kind::Orc;
  return std::nullopt;
}

std::string_view format_name(Kind kind) {
  return kind == Kind::Parquet ? "Parquet" : kind == Kind::Orc ? "ORC" : kind == Kind::Avro ? "Avro" : "Arrow";
}

}  // namespace ovate
