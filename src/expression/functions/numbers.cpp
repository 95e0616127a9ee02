// Arithmetic, and the functions of java.lang.Math.

#include <bit>
#include <cfloat>
#include <cmath>
#include <numbers>

#include "column/convert.h"
#include "expression/functions/numeric_loops.h"
#include "expression/java_string.h"

namespace ovate {
namespace {

using Long = std::int64_t;
/// Wraps around, as Java's long does.
using Wrapping = std::uint64_t;

struct Add {
  static Long apply(Long x, Long y) { return static_cast<Long>(Wrapping(x) + Wrapping(y)); }
  static double apply(double x, double y) { return x + y; }
};

struct Subtract {
  static Long apply(Long x, Long y) { return static_cast<Long>(Wrapping(x) - Wrapping(y)); }
  static double apply(double x, double y) { return x - y; }
};

struct Multiply {
  static Long apply(Long x, Long y) { return static_cast<Long>(Wrapping(x) * Wrapping(y)); }
  static double apply(double x, double y) { return x * y; }
};

struct Negate {
  static Long apply(Long x) { return Subtract::apply(Long{0}, x); }
  static double apply(double x) { return -x; }
};

struct SafeDivide {
  static std::optional<Long> apply(Long x, Long y) {
    return y == 0 ? std::nullopt : std::optional(y == -1 ? Negate::apply(x) : x / y);
  }
  static std::optional<double> apply(double x, double y) {
    if (y != 0 && !std::isnan(y)) return x / y;
    return x == 0 ? std::optional(0.0) : std::nullopt;
  }
};

struct Divide {
  static constexpr const char* kFailure = "division by zero";
  static std::optional<Long> apply(Long x, Long y) { return SafeDivide::apply(x, y); }
  static double apply(double x, double y) { return x / y; }
};

struct DivideWhole {
  static constexpr const char* kFailure = Divide::kFailure;
  static std::optional<Long> apply(Long x, Long y) { return SafeDivide::apply(x, y); }
  static Long apply(double x, double y) { return truncate_to_long(x / y); }
};

struct Modulo {
  static constexpr const char* kFailure = Divide::kFailure;
  static std::optional<Long> apply(Long x, Long y) {
    return y == 0 ? std::nullopt : std::optional(y == -1 ? 0 : x % y);
  }
  static double apply(double x, double y) { return std::fmod(x, y); }
};

double power(double x, double y) { return std::abs(x) == 1 && !std::isfinite(y) ? NAN : std::pow(x, y); }

struct Power {
  static constexpr const char* kFailure = "a long's exponent must be from 0 to 2147483647";
  static std::optional<Long> apply(Long x, Long y) {
    if (y < 0 || y > INT32_MAX) return std::nullopt;
    Long result = 1;
    for (; y > 0; y /= 2, x = Multiply::apply(x, x)) result = y % 2 == 1 ? Multiply::apply(result, x) : result;
    return result;
  }
  static double apply(double x, double y) { return power(x, y); }
};

template <bool kGreatest>
struct Extreme {
  static Long apply(Long x, Long y) { return kGreatest ? std::max(x, y) : std::min(x, y); }
  static double apply(double x, double y) {
    if (x == y) return std::signbit(x) == kGreatest ? y : x;
    return std::isnan(x) || (kGreatest ? x > y : x < y) ? x : y;
  }
};

struct Absolute {
  static Long apply(Long x) { return x < 0 ? Negate::apply(x) : x; }
  static double apply(double x) { return std::abs(x); }
};

template <double (*kFunction)(double)>
struct OfDouble {
  static double apply(double x) { return kFunction(x); }
};

template <double (*kFunction)(double, double)>
struct OfDoubles {
  static double apply(double x, double y) { return kFunction(x, y); }
};

template <Long (*kFunction)(Long, Long)>
struct OfLongs {
  static Long apply(Long x, Long y) { return kFunction(x, y); }
  static Long apply(double x, double y) { return kFunction(truncate_to_long(x), truncate_to_long(y)); }
};

Long bits_and(Long x, Long y) { return x & y; }
Long bits_or(Long x, Long y) { return x | y; }
Long bits_xor(Long x, Long y) { return x ^ y; }
Long shift_left(Long x, Long y) { return x << (y & 63); }
Long shift_right(Long x, Long y) { return x >> (y & 63); }
double cotangent(double x) { return std::cos(x) / std::sin(x); }
double next_up(double x) { return std::nextafter(x, HUGE_VAL); }
double signum(double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); }
double to_degrees(double x) { return x * (180 / std::numbers::pi); }
double to_radians(double x) { return x * (std::numbers::pi / 180); }
double scale_by_two(double x, double y) { return std::scalbln(x, std::clamp<Long>(truncate_to_long(y), -9999, 9999)); }
Long exponent_of(double x) { return (std::bit_cast<Long>(x) >> 52 & 0x7FF) - 1023; }
double last_place(double x) {
  return std::isfinite(x) ? std::scalbln(1.0, std::max<Long>(exponent_of(x), -1022) - 52) : std::abs(x);
}

struct Exponent {
  static Long apply(double x) { return exponent_of(x); }
};

struct DoubleToBits {
  static Long apply(double x) { return std::bit_cast<Long>(std::isnan(x) ? std::abs(std::nan("")) : x); }
};

struct BitsToDouble {
  static double apply(Long x) { return std::bit_cast<double>(x); }
  static double apply(double x) { return apply(truncate_to_long(x)); }
};

struct Complement {
  static Long apply(Long x) { return ~x; }
  static Long apply(double x) { return ~truncate_to_long(x); }
};

struct Round {
  static Long apply(Long x, Long decimals = 0) {
    if (decimals >= 0 || decimals < -18) return decimals >= 0 ? x : 0;
    const Long unit = Power::apply(Long{10}, -decimals).value_or(1);
    const Long rest = x % unit;
    return Add::apply(x - rest, 2 * std::abs(rest) < unit ? 0 : x < 0 ? -unit : unit);
  }
  static double apply(double x, Long decimals = 0) {
    if (!std::isfinite(x)) return std::isnan(x) ? 0 : std::copysign(DBL_MAX, x);
    // Away from a tie, binary arithmetic gives what rounding the decimal digits would.
    if (decimals >= 0 && decimals <= 18) {
      const auto unit = static_cast<double>(Power::apply(Long{10}, decimals).value_or(1));
      const double nearest = std::rint(x * unit);
      if (std::abs(nearest) < 1e12 && std::abs(x * unit - nearest) < 0.499) return nearest / unit + 0.0;
    }
    return parse_double(round_to_text(x, static_cast<int>(std::clamp<Long>(decimals, -400, 400)))).value_or(0) + 0.0;
  }
};

Value round_row(const Arguments& arguments) {
  const Value& value = arguments[0];
  if (to_number(value).is_null()) return {};
  if (!value.is_number()) fail("expected a number, found {}; cast it first", describe(value.kind()));
  const Long decimals = arguments.size() > 1 ? arguments[1].as_long() : 0;
  return value.is_long() ? Value(Round::apply(value.as_long(), decimals)) : Round::apply(value.as_double(), decimals);
}

ColumnPtr round_columns(const ColumnArguments& input) {
  if (input.columns.size() == 1) return unary_columns<Round>(input);
  const auto* numbers = std::get_if<DoubleColumn>(input.columns[0].get());
  const auto* decimals = std::get_if<LongColumn>(input.columns[1].get());
  if (numbers == nullptr || decimals == nullptr || !decimals->nulls.empty()) return nullptr;
  return loop_rule<Round>(input, numbers->nulls, numbers->values.data(), decimals->values.data());
}

bool are_strings(const Arguments& arguments) { return arguments[0].is_string() && arguments[1].is_string(); }

template <class Rule>
Value operator_row(const Arguments& arguments) {
  if (!are_strings(arguments)) return apply_to_numbers<Rule>(arguments[0], arguments[1]);
  if (!std::is_same_v<Rule, Add>) fail("both sides are text; cast one to 'DOUBLE', or both to 'LONG'");
  return arguments[0].as_string() + arguments[1].as_string();
}

Value negate_row(const Arguments& arguments) {
  if (arguments[0].is_null() || arguments[0].is_number()) return unary_row<Negate>(arguments);
  fail("expected a number, found {}; cast it first", describe(arguments[0].kind()));
}

/// Unlike an operator, a function takes text that is no number for 0.
template <class Rule>
Value binary_row(const Arguments& arguments) {
  const Value& left = arguments[0];
  const Value& right = arguments[1];
  if (left.is_number() && right.is_number()) return apply_to_numbers<Rule>(left, right);
  if (left.is_null() || right.is_null() || are_strings(arguments)) return {};
  return apply_rule<Rule>(double_or_zero(left), double_or_zero(right));
}

template <class Rule>
ColumnPtr number_columns(const ColumnArguments& input) {
  const auto is_text = [](const ColumnPtr& column) { return std::holds_alternative<StringColumn>(*column); };
  return std::ranges::any_of(input.columns, is_text) ? nullptr : binary_columns<Rule>(input);
}

template <bool kGreatest>
Value reduce_row(const Arguments& arguments) {
  Value::Array values;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].kind() >= Value::Kind::Array) fail("cannot compare {}", describe(arguments[i].kind()));
    if (!arguments[i].is_null()) values.push_back(arguments[i]);
  }
  Value best;
  for (const Value alike = canonical(std::move(values)); const Value& value : alike.as_array()) {
    if (best.is_number()) {
      best = apply_to_numbers<Extreme<kGreatest>>(best, value);
    } else if (best.is_null() || (compare_values(value, best) > 0) == kGreatest) {
      best = value;
    }
  }
  return best;
}

template <class Rule>
constexpr Function arithmetic(std::string_view symbol) {
  return {symbol, 2, 2, Gives::Arithmetic, operator_row<Rule>, binary_columns<Rule>};
}

template <class Rule>
constexpr Function unary(std::string_view name, Gives gives = Gives::Double) {
  return {name, 1, 1, gives, unary_row<Rule>, unary_columns<Rule>};
}

template <class Rule>
constexpr Function binary(std::string_view name, Gives gives = Gives::Double) {
  return {name, 2, 2, gives, binary_row<Rule>, number_columns<Rule>};
}

constexpr Function kFunctions[] = {
    arithmetic<Add>("+"),
    arithmetic<Subtract>("-"),
    arithmetic<Multiply>("*"),
    arithmetic<Divide>("/"),
    arithmetic<Modulo>("%"),
    arithmetic<Power>("^"),
    {"unary -", 1, 1, Gives::First, negate_row, unary_columns<Negate>},
    {"pi", 0, 0, Gives::Double, [](const Arguments&) { return Value(std::numbers::pi); }},
    {"round", 1, 2, Gives::First, round_row, round_columns},
    {"greatest", 0, kAnyCount, Gives::Widest, reduce_row<true>},
    {"least", 0, kAnyCount, Gives::Widest, reduce_row<false>},
    unary<Absolute>("abs", Gives::First),
    unary<OfDouble<::acos>>("acos"),
    unary<OfDouble<::asin>>("asin"),
    unary<OfDouble<::atan>>("atan"),
    unary<OfDouble<::cbrt>>("cbrt"),
    unary<OfDouble<::ceil>>("ceil"),
    unary<OfDouble<::cos>>("cos"),
    unary<OfDouble<::cosh>>("cosh"),
    unary<OfDouble<cotangent>>("cot"),
    unary<OfDouble<::exp>>("exp"),
    unary<OfDouble<::expm1>>("expm1"),
    unary<OfDouble<::floor>>("floor"),
    unary<OfDouble<::log>>("log"),
    unary<OfDouble<::log10>>("log10"),
    unary<OfDouble<::log1p>>("log1p"),
    unary<OfDouble<next_up>>("nextUp"),
    unary<OfDouble<::rint>>("rint"),
    unary<OfDouble<signum>>("signum"),
    unary<OfDouble<::sin>>("sin"),
    unary<OfDouble<::sinh>>("sinh"),
    unary<OfDouble<::sqrt>>("sqrt"),
    unary<OfDouble<::tan>>("tan"),
    unary<OfDouble<::tanh>>("tanh"),
    unary<OfDouble<to_degrees>>("toDegrees"),
    unary<OfDouble<to_radians>>("toRadians"),
    unary<OfDouble<last_place>>("ulp"),
    unary<Exponent>("getExponent", Gives::Long),
    unary<Complement>("bitwiseComplement", Gives::Long),
    unary<DoubleToBits>("bitwiseConvertDoubleToLongBits", Gives::Long),
    unary<BitsToDouble>("bitwiseConvertLongBitsToDouble"),
    binary<OfLongs<bits_and>>("bitwiseAnd", Gives::Long),
    binary<OfLongs<bits_or>>("bitwiseOr", Gives::Long),
    binary<OfLongs<bits_xor>>("bitwiseXor", Gives::Long),
    binary<OfLongs<shift_left>>("bitwiseShiftLeft", Gives::Long),
    binary<OfLongs<shift_right>>("bitwiseShiftRight", Gives::Long),
    binary<OfDoubles<::atan2>>("atan2"),
    binary<OfDoubles<::copysign>>("copySign"),
    binary<OfDoubles<::hypot>>("hypot"),
    binary<OfDoubles<::nextafter>>("nextAfter"),
    binary<OfDoubles<power>>("pow"),
    binary<OfDoubles<::remainder>>("remainder"),
    binary<OfDoubles<scale_by_two>>("scalb"),
    binary<DivideWhole>("div", Gives::Long),
    binary<SafeDivide>("safe_divide", Gives::Arithmetic),
    binary<Extreme<true>>("max", Gives::Arithmetic),
    binary<Extreme<false>>("min", Gives::Arithmetic),
};

}  // namespace

std::span<const Function> number_functions() { return kFunctions; }

Buffer<std::uint8_t> either_null(const Buffer<std::uint8_t>& left, const Buffer<std::uint8_t>& right) {
  if (left.empty() || right.empty()) return left.empty() ? right : left;
  Buffer<std::uint8_t> nulls(left.size());
  std::ranges::transform(left, right, nulls.begin(), std::bit_or<std::uint8_t>());
  return nulls;
}

bool are_uniform_numbers(const ColumnArguments& input) {
  const auto count = [&]<class T>() {
    return std::holds_alternative<T>(*input.columns[0]) + std::holds_alternative<T>(*input.columns[1]);
  };
  return count.operator()<ValueColumn>() == 0 && count.operator()<StringColumn>() < 2;
}

}  // namespace ovate
