#include "column/column_type.h"

#include <array>

#include "base/error.h"
#include "base/strings.h"

namespace ovate {
namespace {

constexpr std::array kSignatures = {"LONG",        "FLOAT",         "DOUBLE",        "STRING",
                                    "ARRAY<LONG>", "ARRAY<DOUBLE>", "ARRAY<STRING>", "COMPLEX<json>"};

}  // namespace

ColumnType ColumnType::parse(std::string_view signature) {
  for (std::size_t i = 0; i < kSignatures.size(); ++i) {
    if (equal_ignoring_case(signature, kSignatures[i])) return {static_cast<Kind>(i)};
  }
  if (equal_ignoring_case(signature, "ARRAY<FLOAT>")) return {Kind::DoubleArray};
  constexpr std::string_view kOpening = "COMPLEX<";
  if (equal_ignoring_case(signature.substr(0, kOpening.size()), kOpening) && signature.ends_with('>')) {
    return {Kind::Complex, std::string(signature.substr(kOpening.size(), signature.size() - kOpening.size() - 1))};
  }
  refuse("{} is not a column type, such as LONG, STRING or ARRAY<DOUBLE>", quoted_excerpt(signature));
}

std::string ColumnType::signature() const {
  return kind == Kind::Complex ? text("COMPLEX<{}>", complex_name) : kSignatures[static_cast<std::size_t>(kind)];
}

}  // namespace ovate
