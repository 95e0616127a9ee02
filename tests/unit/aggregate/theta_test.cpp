#include <gtest/gtest.h>

#include <random>
#include <theta_union.hpp>

#include "aggregate/accumulators.h"
#include "aggregate/sketch_operations.h"

namespace ovate {

TEST(Theta, HasTheBytesOfTheLibrarysUnion) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    const int lg_size = 5 + static_cast<int>(random() % 6);
    const std::size_t distinct = std::size_t{2} << random() % 14;
    auto expected = datasketches::theta_union::builder().set_lg_k(lg_size).build();
    std::vector<std::string> parts;
    for (int part = 0; part < 3; ++part) {
      LongColumn numbers;
      auto sketch = datasketches::update_theta_sketch::builder().set_lg_k(lg_size).build();
      for (std::size_t rows = 1 + random() % 4000; rows > 0; --rows) {
        numbers.values.push_back(static_cast<std::int64_t>(random() % distinct));
        sketch.update(numbers.values.back());
      }
      expected.update(sketch);
      const Batch rows{numbers.values.size(), {{"v", share(std::move(numbers))}}};
      const AccumulatorPtr accumulator = make_theta_accumulator({"v"}, 1 << lg_size);
      accumulator->grow(1);
      accumulator->add(rows, Buffer<std::uint32_t>(rows.rows, 0), nullptr);
      parts.push_back(value_at(accumulator->finish(), 0).as_string());
    }
    const auto bytes = expected.get_result().serialize();
    const std::vector<std::string_view> views(parts.begin(), parts.end());
    ASSERT_TRUE(theta_combine(SetOperation::Union, views, 1 << lg_size) == std::string(bytes.begin(), bytes.end()))
        << round;
  }
}

}  // namespace ovate
