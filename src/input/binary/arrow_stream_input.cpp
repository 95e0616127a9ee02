#include "input/binary/arrow_stream_input.h"

#include "base/on_demand.h"
#include "input/binary/table_file.h"

namespace ovate {

ArrowStream::ArrowStream(ArrowArrayStream* stream, std::string name)
    : table_(OVATE_ON_DEMAND(typed_formats, open_foreign_stream)(stream)),
      columns_(table_->columns()),
      name_(std::move(name)) {}

ArrowStream::~ArrowStream() = default;

std::unique_ptr<Input> ArrowStream::open(const FieldSelection& fields, Job& job) {
  if (!table_) fail("{} can be read only once", name_);
  return open_table(std::move(table_), name_, fields, job);
}

}  // namespace ovate
