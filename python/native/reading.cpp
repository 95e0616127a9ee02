#include <arrow/c/abi.h>
#include <nanobind/stl/string.h>

#include <cerrno>
#include <thread>

#include "base/json.h"
#include "base/on_demand.h"
#include "calls.h"
#include "export/arrow_stream.h"
#include "task/workspace_read.h"

namespace nb = nanobind;

namespace ovate::python {
namespace {

ReadRequest read_request(const JsonReader& arguments) {
  ReadRequest request{.datasource = arguments["datasource"].string_or(""),
                      .query = arguments["query"].value(),
                      .columns = arguments["columns"].strings(),
                      .filter = arguments["filter"].value()};
  for (const std::string& interval : arguments["intervals"].strings())
    request.intervals.push_back(parse_interval(interval));
  if (arguments["way"]) request.way = parse_read_way(arguments["way"].as_string());
  request.split_rows = arguments["split_rows"].long_or(request.split_rows);
  return request;
}

Value plan(const JsonReader& arguments, const WorkspaceOptions& where, Job& job) {
  Workspace workspace(where);
  const ReadPlan planned = plan_read(read_request(arguments), read_source(workspace), job);
  Value splits = Value::array();
  for (const Split& split : planned.splits) splits.push_back(to_json(split.to_json()));
  // A split of no rows carries the columns, since there may be no other.
  const Split empty{.query = Value::object({{"queryType", "scan"}}), .fields = planned.fields};
  return Value::object(
      {{"way", name_of(planned.way)}, {"schema", to_json(empty.to_json())}, {"splits", std::move(splits)}});
}

Split parse_split(const std::string& json) { return Split::from_json(parse_json(json)); }

/// Lets Ctrl-C end a consumer's loop over the batches, during which no Python code runs.
class InterruptibleStream {
 public:
  static void wrap(ArrowArrayStream* stream) {
    *stream = {.get_schema = [](ArrowArrayStream* self,
                                ArrowSchema* out) { return of(self).inner_.get_schema(&of(self).inner_, out); },
               .get_next = [](ArrowArrayStream* self, ArrowArray* out) { return of(self).next(out); },
               .get_last_error = [](ArrowArrayStream* self) { return of(self).last_error(); },
               .release = release,
               .private_data = new InterruptibleStream(*stream)};
  }

 private:
  explicit InterruptibleStream(ArrowArrayStream inner) : inner_(inner) {}

  static InterruptibleStream& of(ArrowArrayStream* stream) {
    return *static_cast<InterruptibleStream*>(stream->private_data);
  }

  static void release(ArrowArrayStream* stream) {
    const std::unique_ptr<InterruptibleStream> self(&of(stream));
    self->inner_.release(&self->inner_);
    stream->release = nullptr;
  }

  int next(ArrowArray* out) {
    // Another thread might wait for the GIL for ever, and cannot handle a signal anyway.
    if (std::this_thread::get_id() == python_thread_) {
      const nb::gil_scoped_acquire held;
      if (PyErr_CheckSignals() != 0) {
        // An exception cannot pass through the consumer, so the signal is set to be handled again after it.
        if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0) PyErr_SetInterrupt();
        PyErr_Clear();
        is_interrupted_ = true;
      }
    }
    return is_interrupted_ ? EINTR : inner_.get_next(&inner_, out);
  }

  const char* last_error() { return is_interrupted_ ? "interrupted by a signal" : inner_.get_last_error(&inner_); }

  ArrowArrayStream inner_;
  std::thread::id python_thread_ = std::this_thread::get_id();
  bool is_interrupted_ = false;
};

template <class T>
void release_and_delete(void* pointer) noexcept {
  const std::unique_ptr<T> exported(static_cast<T*>(pointer));
  if (exported->release != nullptr) exported->release(exported.get());
}

nb::capsule open_schema(const std::string& split) {
  auto schema = std::make_unique<ArrowSchema>();
  OVATE_ON_DEMAND(typed_formats, export_schema)(parse_split(split).fields, schema.get());
  return {schema.release(), "arrow_schema", release_and_delete<ArrowSchema>};
}

nb::capsule open_stream(const std::string& json) {
  const Value document = parse_json(json);
  const JsonReader arguments(document);
  std::vector<Split> splits;
  for (const std::string& split : arguments["splits"].strings()) splits.push_back(parse_split(split));
  auto stream = std::make_unique<ArrowArrayStream>();
  OVATE_ON_DEMAND(typed_formats, export_arrow_stream)(parse_split(arguments["schema"].as_string()).fields,
                                                      std::move(splits), reader_options(workspace_options(arguments)),
                                                      stream.get());
  InterruptibleStream::wrap(stream.get());
  return {stream.release(), "arrow_array_stream", release_and_delete<ArrowArrayStream>};
}

}  // namespace

void bind_reading(nb::module_& module) {
  module.def("plan_read", [](const std::string& arguments) { return call(arguments, nb::none(), plan); });
  module.def("open_schema", open_schema);
  module.def("open_stream", open_stream);
}

}  // namespace ovate::python
