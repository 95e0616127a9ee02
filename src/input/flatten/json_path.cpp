#include "input/flatten/json_path.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "base/json.h"
#include "base/strings.h"
#include "column/convert.h"

namespace ovate {
namespace {

using Step = JsonPath::Step;
using Function = JsonPath::Function;

class Matcher {
 public:
  explicit Matcher(const Value& root) : root_(root) {}

  Value::Array matches;

  /// As in Druid, a key or index that is missing matches null, except where it is searched for at any depth.
  void match(const Value& value, std::span<const Step> steps, bool is_search = false) {
    if (steps.empty()) return matches.push_back(value);
    const Step& step = steps[0];
    const auto go_on = [&](const Value& child) { match(child, steps.subspan(1)); };
    switch (step.kind) {
      case Step::Kind::Keys:
        if (step.keys.size() > 1 && steps.size() == 1) return match_members(value, step.keys);
        for (const std::string& key : step.keys) {
          if (value.find(key) != nullptr || (!is_search && (value.is_object() || value.is_null()))) go_on(value[key]);
        }
        return;
      case Step::Kind::Wildcard:
        return for_each_child(value, go_on);
      case Step::Kind::Indexes:
      case Step::Kind::Slice:
        if (value.is_array()) for_each_chosen(value.as_array(), step, is_search, go_on);
        return;
      case Step::Kind::Filter:
        for (const Value& item : value.is_array() ? std::span(value.as_array()) : std::span(&value, 1)) {
          if (step.condition(item, root_)) go_on(item);
        }
        return;
      case Step::Kind::Descendants:
        // A filter sees each item of an array when the search gets to the item, and must not see it twice.
        if (value.is_object() || (value.is_array() && steps[1].kind != Step::Kind::Filter)) {
          match(value, steps.subspan(1), true);
        }
        return for_each_child(value, [&](const Value& child) { match(child, steps); });
    }
  }

 private:
  template <class Visit>
  static void for_each_child(const Value& value, const Visit& visit) {
    if (value.is_array()) std::ranges::for_each(value.as_array(), visit);
    if (value.is_object()) std::ranges::for_each(value.as_object(), visit, &Value::Object::value_type::second);
  }

  template <class Visit>
  static void for_each_chosen(const Value::Array& items, const Step& step, bool is_search, const Visit& visit) {
    const auto size = std::ssize(items);
    const auto place = [&](std::int64_t index) { return index < 0 ? index + size : index; };
    if (step.kind == Step::Kind::Slice) {
      const std::int64_t end = std::min(place(step.indexes[1]), size);
      for (std::int64_t index = std::max<std::int64_t>(place(step.indexes[0]), 0); index < end; ++index)
        visit(items[index]);
      return;
    }
    for (const std::int64_t index : step.indexes) {
      if (place(index) >= 0 && place(index) < size) {
        visit(items[place(index)]);
      } else if (!is_search) {
        visit(Value());
      }
    }
  }

  /// Several keys at the end of a path make one object.
  void match_members(const Value& value, const std::vector<std::string>& keys) {
    if (!value.is_object()) return;
    Value& chosen = matches.emplace_back(Value::Object());
    for (const std::string& key : keys) {
      if (const Value* member = value.find(key)) chosen.set(key, *member);
    }
  }

  const Value& root_;
};

bool is_definite(std::span<const Step> steps) {
  return std::ranges::all_of(steps, [&](const Step& step) {
    return (step.kind == Step::Kind::Keys && (step.keys.size() == 1 || &step == &steps.back())) ||
           (step.kind == Step::Kind::Indexes && step.indexes.size() == 1);
  });
}

Value statistic(Function function, const Value::Array& items) {
  std::vector<double> numbers;
  for (const Value& item : items) {
    if (item.is_number()) numbers.push_back(item.as_double());
  }
  if (numbers.empty()) return {};
  if (function == Function::Min) return std::ranges::min(numbers);
  if (function == Function::Max) return std::ranges::max(numbers);
  const auto count = static_cast<double>(numbers.size());
  const double sum = std::accumulate(numbers.begin(), numbers.end(), 0.0);
  if (function == Function::Sum) return sum;
  if (function == Function::Average) return sum / count;
  const double squares = std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 0.0);
  return std::sqrt(std::max(0.0, squares / count - sum * sum / count / count));
}

Value call(Function function, Value value, const Value::Array& arguments) {
  if (function == Function::Length) {
    return value.is_array()    ? Value(value.as_array().size())
           : value.is_object() ? Value(value.as_object().size())
                               : Value();
  }
  if (function == Function::Append && !value.is_array()) return value;
  Value::Array items = value.is_array() ? std::move(value.as_array()) : Value::Array();
  if (function == Function::Concat) std::erase_if(items, [](const Value& item) { return !item.is_string(); });
  for (const Value& argument : arguments) {
    const bool spreads = argument.is_array() && function != Function::Append;
    for (const Value& item : spreads ? std::span(argument.as_array()) : std::span(&argument, 1)) items.push_back(item);
  }
  if (function == Function::Append) return items;
  if (function != Function::Concat) return statistic(function, items);
  std::string joined;
  for (const Value& item : items) joined += item.is_string() ? item.as_string() : to_json(item);
  return joined;
}

/// A number also equals a string that spells it.
bool loosely_equal(const Value& left, const Value& right) {
  if (left.is_string() && right.is_number()) return parse_double(left.as_string()) == right.as_double();
  if (left.is_number() && right.is_string()) return loosely_equal(right, left);
  if (left.is_number() && right.is_number() && left.kind() != right.kind())
    return left.as_double() == right.as_double();
  return left == right;
}

std::partial_ordering order(const Value& left, const Value& right) {
  if (left.is_long() && right.is_long()) return left.as_long() <=> right.as_long();
  if (left.is_number() && right.is_number()) return left.as_double() <=> right.as_double();
  if (left.is_string() && right.is_string()) return compare_as_java(left.as_string(), right.as_string()) <=> 0;
  return std::partial_ordering::unordered;
}

bool is_among(const Value& value, const Value& list) {
  return list.is_array() &&
         std::ranges::any_of(list.as_array(), [&](const Value& item) { return loosely_equal(value, item); });
}

std::optional<std::size_t> size_of(const Value& value) {
  if (value.is_string()) return count_characters(value.as_string());
  return value.is_array() ? std::optional(value.as_array().size()) : std::nullopt;
}

}  // namespace

std::optional<Value> JsonPath::evaluate(const Value& current, const Value& root) const {
  Matcher matcher(root);
  matcher.match(current, steps);
  if (function != Function::None) {
    Value::Array values;
    for (const Operand& argument : arguments) values.push_back(argument(current, root).value_or(Value()));
    // After a search at any depth, a function sees all that was found as one array.
    if (std::ranges::find(steps, Step::Kind::Descendants, &Step::kind) != steps.end()) {
      const bool is_one_array = matcher.matches.size() == 1 && matcher.matches[0].is_array();
      return call(function, is_one_array ? std::move(matcher.matches[0]) : Value(std::move(matcher.matches)), values);
    }
    for (Value& match : matcher.matches) match = call(function, std::move(match), values);
  }
  if (!is_definite(steps)) return Value(std::move(matcher.matches));
  return matcher.matches.empty() ? std::nullopt : std::optional(std::move(matcher.matches[0]));
}

bool holds(const Value& left, PathOperator comparison, const Value& right) {
  const auto in_right = [&](const Value& item) { return is_among(item, right); };
  const bool are_arrays = left.is_array() && right.is_array();
  switch (comparison) {
    case PathOperator::Equal:
      return loosely_equal(left, right);
    case PathOperator::NotEqual:
      return !loosely_equal(left, right);
    case PathOperator::Identical:
      return left.is_string() == right.is_string() && loosely_equal(left, right);
    case PathOperator::NotIdentical:
      return !holds(left, PathOperator::Identical, right);
    case PathOperator::Less:
      return order(left, right) < 0;
    case PathOperator::LessOrEqual:
      return order(left, right) <= 0;
    case PathOperator::Greater:
      return order(left, right) > 0;
    case PathOperator::GreaterOrEqual:
      return order(left, right) >= 0;
    case PathOperator::In:
      return in_right(left);
    case PathOperator::NotIn:
      return !in_right(left);
    case PathOperator::Contains:
      if (left.is_string() && right.is_string()) return left.as_string().find(right.as_string()) != std::string::npos;
      return is_among(right, left);
    case PathOperator::SubsetOf:
      return are_arrays && std::ranges::all_of(left.as_array(), in_right);
    case PathOperator::AnyOf:
      return are_arrays && std::ranges::any_of(left.as_array(), in_right);
    case PathOperator::NoneOf:
      return are_arrays && std::ranges::none_of(left.as_array(), in_right);
    case PathOperator::Size:
      return size_of(left) && right == Value(*size_of(left));
    case PathOperator::Empty:
      return size_of(left) && right == Value(*size_of(left) == 0);
  }
  return false;
}

}  // namespace ovate
