#pragma once

#include <exception>

#include "aggregate/accumulators.h"
#include "base/error.h"

namespace ovate {

/// One group's sketch. It starts small, since most groups see few values.
class Sketch {
 public:
  virtual ~Sketch() = default;

  virtual void add_text(std::string_view text) = 0;
  virtual void add_long(std::int64_t number) = 0;
  virtual void add_double(double number) = 0;
  /// Takes stored bytes, never none. Throws std::exception if they are no such sketch.
  virtual void merge(std::string_view bytes) = 0;
  /// The last call.
  virtual std::string serialize() = 0;
};

struct SketchKind {
  std::string_view name;
  std::function<std::unique_ptr<Sketch>()> make;
  /// Roughly what a sketch takes in memory when it is new, and when it is full.
  std::size_t least_bytes = 0;
  std::size_t most_bytes = 0;
};

/// Keeps a sketch for each group that has had a value. A group without one is stored as no bytes, as in Druid.
class SketchAccumulator : public Accumulator {
 public:
  SketchAccumulator(SketchSource source, SketchKind kind) : source_(std::move(source)), kind_(std::move(kind)) {}

  void grow(std::size_t groups) override { sketches_.resize(std::max(groups, sketches_.size())); }
  void add(const Batch& rows, std::span<const std::uint32_t> groups, ConversionReport* report) override;
  void merge(const Column& partial, std::span<const std::uint32_t> groups) override;
  Column finish() override;
  std::size_t allocated_bytes() const override;

 protected:
  /// Takes a column that holds no sketches.
  virtual void add_values(const ColumnPtr& column, std::span<const std::uint32_t> groups, ConversionReport* report);
  virtual bool holds_sketches(const Column& column) const;
  /// For one more value.
  Sketch& sketch_of(std::uint32_t group);
  const std::string& field() const { return source_.field; }

 private:
  void merge_value(const Value& value, std::uint32_t group);
  void add_value(const Value& value, std::uint32_t group);

  SketchSource source_;
  SketchKind kind_;
  std::vector<std::unique_ptr<Sketch>> sketches_;
  std::size_t sketch_count_ = 0;
  std::size_t added_bytes_ = 0;
};

/// Runs `work`, and turns what the sketch library throws into an Error.
template <class Work>
auto guard_sketch(std::string_view kind, const Work& work) {
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    fail("{} sketch: {}", kind, error.what());
  }
}

}  // namespace ovate
