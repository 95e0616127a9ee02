// Functions of arrays, with and without a lambda. A scalar counts as an array of one item.

#include "column/convert.h"
#include "expression/functions/text_argument.h"

namespace ovate {
namespace {

using Kind = ColumnType::Kind;
using Items = std::span<const Value>;

constexpr std::uint8_t kFirst = 1;
constexpr std::uint8_t kSecond = 2;
constexpr std::uint8_t kEvery = 0xFF;

Items items_of(const Value& value) { return value.is_array() ? Items(value.as_array()) : Items(&value, 1); }

/// The items of `value`, which may be null, cast to the type of those of `array`.
Value::Array items_like(const Value& array, const Value& value) {
  Value::Array items;
  const Kind type = item_type(type_of(array).value_or(Kind::Json));
  for (const Value& item : items_of(value)) items.push_back(cast_value(item, type));
  return items;
}

bool has(Items items, const Value& item) { return std::ranges::find(items, item) != items.end(); }
bool is_less(const Value& left, const Value& right) { return compare_values(left, right) < 0; }

/// For a function that gives null where its first argument is.
template <Value (*kWork)(Items, const Arguments&)>
Value with_items(const Arguments& arguments) {
  return arguments[0].is_null() ? Value() : kWork(items_of(arguments[0]), arguments);
}

Value make_array(const Arguments& arguments) {
  Value::Array items;
  for (std::size_t i = 0; i < arguments.size(); ++i) items.push_back(arguments[i]);
  return canonical(std::move(items));
}

Value length(Items items, const Arguments& /*arguments*/) { return items.size(); }

template <int kBase>
Value item_at(Items items, const Arguments& arguments) {
  const std::size_t index = static_cast<std::size_t>(long_or_zero(arguments[1])) - kBase;
  return index < items.size() ? items[index] : Value();
}

template <int kBase>
Value index_of(Items items, const Arguments& arguments) {
  if (arguments[1].is_array()) fail("the second argument must be a scalar");
  const auto found = std::ranges::find(items, arguments[1]);
  return found == items.end() ? Value() : Value(found - items.begin() + kBase);
}

Value contains(Items items, const Arguments& arguments) {
  const Value::Array wanted = items_like(arguments[0], arguments[1]);
  if (!arguments[1].is_array() && wanted[0].is_null() && !arguments[1].is_null()) return 0;
  return std::ranges::all_of(wanted, [&](const Value& item) { return has(items, item); }) ? 1 : 0;
}

Value overlap(Items items, const Arguments& arguments) {
  if (arguments[1].is_null()) return 0;
  const Value::Array wanted = items_like(arguments[0], arguments[1]);
  return std::ranges::any_of(wanted, [&](const Value& item) { return has(items, item); }) ? 1 : 0;
}

Prepared scalar_in_array(const Arguments& arguments) {
  if (arguments[1].is_null()) return {[](const Value&) { return Value(); }};
  const Items given = items_of(arguments[1]);
  Value::Array sorted(given.begin(), given.end());
  std::ranges::sort(sorted, is_less);
  return {[sorted, type = item_type(type_of(arguments[1]).value_or(Kind::String))](const Value& value) -> Value {
    const auto wanted = cast_exactly(value, type);
    if (wanted && std::ranges::binary_search(sorted, *wanted, is_less)) return 1;
    return value.is_null() ? Value() : Value(0);
  }};
}

/// `kMany`: the second argument is an array of items, and not one item.
template <bool kMany, bool kAsSet>
Value append(Items items, const Arguments& arguments) {
  if (kMany && arguments[1].is_null()) return {};
  Value::Array joined(items.begin(), items.end());
  const Value wrapped = kMany ? arguments[1] : Value::array({arguments[1]});
  std::ranges::move(items_like(arguments[0], wrapped), std::back_inserter(joined));
  if (kAsSet) {
    std::ranges::sort(joined, is_less);
    joined.erase(std::ranges::unique(joined).begin(), joined.end());
  }
  return joined;
}

Value prepend(const Arguments& arguments) {
  if (arguments[1].is_null()) return {};
  Value::Array joined = items_like(arguments[1], Value::array({arguments[0]}));
  std::ranges::copy(items_of(arguments[1]), std::back_inserter(joined));
  return joined;
}

Value slice(Items items, const Arguments& arguments) {
  const std::int64_t start = long_or_zero(arguments[1]);
  const std::int64_t end = arguments.size() > 2 ? long_or_zero(arguments[2]) : std::ssize(items);
  if (start < 0 || start > std::ssize(items) || start > end) return {};
  check_result_bytes(static_cast<double>(end - start) * sizeof(Value));
  Value::Array part(items.begin() + start, items.begin() + std::min(end, std::ssize(items)));
  part.resize(end - start);
  return part;
}

Value join_items(Items items, const Arguments& arguments) {
  if (items.size() == 1 && items[0].is_null()) return {};
  const Text separator(arguments[1]);
  std::string out;
  for (const Value& item : items) {
    if (&item != items.data()) out += separator.or_else("");
    check_result_bytes(static_cast<double>((out += java_text(item)).size()));
  }
  return out;
}

Value to_string_array(const Arguments& arguments) { return cast_value(arguments[0], Kind::StringArray); }

Value harmonize_nulls(const Arguments& arguments) {
  Value array = to_string_array(arguments);
  return array.is_null() || array.as_array().empty() ? Value::array({nullptr}) : array;
}

/// Calls `visit` with `chosen` set to each combination of items of the first `count` arguments, from `next` on.
void for_each_combination(const Arguments& arguments, std::size_t count, std::span<const Value*> chosen,
                          const std::function<void()>& visit, std::size_t next = 0) {
  if (next == count) return visit();
  for (const Value& item : items_of(arguments[next])) {
    chosen[next] = &item;
    for_each_combination(arguments, count, chosen, visit, next + 1);
  }
}

bool any_is(const Arguments& arguments, std::size_t count, const Value& value) {
  for (std::size_t i = 0; i < count; ++i) {
    if (arguments[i] == value) return true;
  }
  return false;
}

Value map(const Arguments& arguments) {
  if (any_is(arguments, arguments.size(), nullptr)) return {};
  Value results = Value::array();
  if (any_is(arguments, arguments.size(), results)) return results;
  std::vector<const Value*> chosen(arguments.size());
  std::size_t bytes = 0;
  for_each_combination(arguments, arguments.size(), chosen, [&] {
    results.push_back(arguments.call_lambda(chosen));
    check_result_bytes(static_cast<double>(bytes += result_bytes(results.as_array().back())));
  });
  return canonical(std::move(results));
}

Value fold(const Arguments& arguments) {
  const std::size_t arrays = arguments.size() - 1;
  if (any_is(arguments, arrays, nullptr)) return {};
  Value total = arguments[arrays];
  if (any_is(arguments, arrays, Value::array())) return arrays > 1 ? Value::array() : total;
  // As in Druid, the total keeps the type that it started with.
  const Kind type = type_of(total).value_or(Kind::Json);
  std::vector<const Value*> chosen(arguments.size(), &total);
  for_each_combination(arguments, arrays, chosen, [&] {
    total = arguments.call_lambda(chosen);
    if (!total.is_array()) total = cast_value(total, type);
  });
  return total;
}

auto lambda_holds(const Arguments& arguments) {
  return [&arguments](const Value& item) {
    const Value* parameter = &item;
    return is_true(arguments.call_lambda({&parameter, 1}));
  };
}

Value filter(Items items, const Arguments& arguments) {
  Value::Array kept;
  std::ranges::copy_if(items, std::back_inserter(kept), lambda_holds(arguments));
  return kept.empty() ? Value() : Value(std::move(kept));
}

Value any(const Arguments& arguments) {
  return !arguments[0].is_null() && std::ranges::any_of(items_of(arguments[0]), lambda_holds(arguments)) ? 1 : 0;
}

Value all(const Arguments& arguments) {
  return !arguments[0].is_null() && std::ranges::all_of(items_of(arguments[0]), lambda_holds(arguments)) ? 1 : 0;
}

constexpr Function of_arrays(Function function, std::uint8_t array_arguments = kFirst) {
  function.array_arguments = array_arguments;
  return function;
}

constexpr Function with_lambda(Function function) {
  function.takes_lambda = true;
  return of_arrays(function, kEvery);
}

constexpr int kMostArrays = 32;

constexpr Function kFunctions[] = {
    {"array", 1, kAnyCount, Gives::ArrayOfWidest, make_array},
    of_arrays({"array_length", 1, 1, Gives::Long, with_items<length>}),
    of_arrays({"array_offset", 2, 2, Gives::ItemOfFirst, with_items<item_at<0>>}),
    of_arrays({"array_ordinal", 2, 2, Gives::ItemOfFirst, with_items<item_at<1>>}),
    of_arrays({"array_offset_of", 2, 2, Gives::Long, with_items<index_of<0>>}),
    of_arrays({"array_ordinal_of", 2, 2, Gives::Long, with_items<index_of<1>>}),
    of_arrays({"array_contains", 2, 2, Gives::Long, with_items<contains>}, kEvery),
    of_arrays({"array_overlap", 2, 2, Gives::Long, with_items<overlap>}, kEvery),
    of_arrays(prepared("scalar_in_array", 2, 2, Gives::Long, scalar_in_array), kSecond),
    of_arrays({"array_prepend", 2, 2, Gives::ArrayOfLast, prepend}, kSecond),
    of_arrays({"array_append", 2, 2, Gives::ArrayOfFirst, with_items<append<false, false>>}),
    of_arrays({"array_concat", 2, 2, Gives::ArrayOfFirst, with_items<append<true, false>>}, kEvery),
    of_arrays({"array_set_add", 2, 2, Gives::ArrayOfFirst, with_items<append<false, true>>}),
    of_arrays({"array_set_add_all", 2, 2, Gives::ArrayOfFirst, with_items<append<true, true>>}, kEvery),
    of_arrays({"array_slice", 2, 3, Gives::ArrayOfFirst, with_items<slice>}),
    of_arrays({"array_to_string", 2, 2, Gives::String, with_items<join_items>}),
    of_arrays({"mv_to_array", 1, 1, Gives::Strings, to_string_array}),
    of_arrays({"array_to_mv", 1, 1, Gives::Strings, to_string_array}),
    of_arrays({"mv_harmonize_nulls", 1, 1, Gives::Strings, harmonize_nulls}),
    with_lambda({"map", 1, 1, Gives::ArrayOfLambda, map}),
    with_lambda({"cartesian_map", 1, kMostArrays, Gives::ArrayOfLambda, map}),
    with_lambda({"fold", 2, 2, Gives::Last, fold}),
    with_lambda({"cartesian_fold", 2, kMostArrays, Gives::Last, fold}),
    with_lambda({"filter", 1, 1, Gives::ArrayOfFirst, with_items<filter>}),
    with_lambda({"any", 1, 1, Gives::Long, any}),
    with_lambda({"all", 1, 1, Gives::Long, all}),
};

}  // namespace

std::span<const Function> array_functions() { return kFunctions; }

}  // namespace ovate
