#include "task/distributed.h"

#include <nanobind/stl/string.h>

#include "base/json.h"
#include "calls.h"
#include "cluster/remote_task.h"
#include "input/binary/arrow_stream_input.h"

namespace nb = nanobind;

namespace ovate::python {
namespace {

/// For the process that plans and commits, which reads no rows.
TaskOptions planning_options(const JsonReader& arguments) {
  TaskOptions options = task_options(arguments);
  if (arguments["own_input"].as_bool()) options.input = [](const FieldSelection&, Job&) { return nullptr; };
  options.upload = arguments["upload"].string_or("");
  return options;
}

/// `build` takes the order, and returns {"outcomes": [...]} or {"error": "..."}.
Value run_distributed(nb::handle build, const JsonReader& arguments, const WorkspaceOptions& where, Job& job) {
  TaskOptions options = planning_options(arguments);
  options.build = [&](const TaskPlan& plan, RowCounts& counts, const std::function<void(const BadRow&)>& on_bad_row) {
    std::string json = to_json(build_order(plan, arguments["own_input"].as_bool()));
    {
      const nb::gil_scoped_acquire acquired;
      json = nb::cast<std::string>(build(json));
    }
    const Value answer = parse_json(json);
    if (answer["error"].is_string()) throw Error(answer["error"].as_string());
    return gather_shares(JsonReader(answer)["outcomes"], plan, counts, on_bad_row, job);
  };
  return run_task(where, parse_json(arguments["spec"].as_string()), std::move(options), job);
}

Value order_early(const JsonReader& arguments, const WorkspaceOptions& where, Job& job) {
  Workspace workspace(where);
  return early_build_order(workspace, parse_json(arguments["spec"].as_string()), planning_options(arguments), job);
}

Value discard(const JsonReader& arguments, const WorkspaceOptions& where, Job& job) {
  Workspace workspace(where);
  discard_builds(workspace, arguments["order"], job);
  return {};
}

Value split(const JsonReader& arguments, const WorkspaceOptions& /*where*/, Job& job) {
  return split_input(arguments["order"], arguments["count"].as_long(), job);
}

/// Has the cluster's own workers run a spec.
Value submit(const JsonReader& arguments, const WorkspaceOptions& where, Job& job) {
  DruidClient druid(where.cluster_options());
  Value spec = parse_json(arguments["spec"].as_string());
  const RemoteTask task(druid, spec["id"].is_string() ? spec["id"].as_string() : RemoteTask::new_id("submitted"));
  job.log(text("submitting the task {}", task.id()));
  task.run(std::move(spec), job);
  return Value::object({{"taskId", task.id()}, {"report", task.report(job)}});
}

nb::tuple as_tuple(const Parcel& parcel) {
  return nb::make_tuple(nb::make_tuple(parcel.chunk.start, parcel.chunk.end), parcel.bucket, parcel.rows,
                        nb::bytes(parcel.bytes.data(), parcel.bytes.size()));
}

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release released;
  return work();
}

struct Share {
  Share(const std::string& json, nb::handle capsule) {
    const Value document = parse_json(json);
    const JsonReader arguments(document);
    decltype(TaskOptions::input) input;
    if (!capsule.is_none()) {
      table.emplace(stream_in(capsule), arguments["name"].as_string());
      input = [this](const FieldSelection& fields, Job& job) { return table->open(fields, job); };
    }
    work.emplace(workspace_options(arguments), arguments["order"], std::move(input), arguments["split"].value());
  }

  nb::object pack(std::uint64_t seed) {
    const std::optional<Parcel> parcel = without_gil([&] { return work->pack(seed); });
    return parcel ? nb::object(as_tuple(*parcel)) : nb::none();
  }

  nb::list route(const nb::bytes& parcel, const std::string& layouts) {
    const Value document = parse_json(layouts);
    const std::string_view bytes(parcel.c_str(), parcel.size());
    nb::list routed;
    for (const Parcel& part : without_gil([&] { return work->route(bytes, JsonReader(document)); }))
      routed.append(as_tuple(part));
    return routed;
  }

  void build_received(const std::string& layouts) {
    const Value document = parse_json(layouts);
    work->build_received(JsonReader(document));
  }

  std::optional<ArrowStream> table;
  std::optional<BuildShare> work;
};

}  // namespace

void bind_distributed(nb::module_& module) {
  module.def("run_distributed", [](nb::handle build, const std::string& arguments) {
    return call(arguments, nb::none(), std::bind_front(run_distributed, build));
  });
  for (const auto& [name, work] : {std::pair("order_early", order_early),
                                   {"discard_builds", discard},
                                   {"split_input", split},
                                   {"submit", submit}}) {
    module.def(
        name, [work](const std::string& arguments, nb::handle stop) { return call(arguments, stop, work); },
        nb::arg("arguments"), nb::arg("stop").none());
  }
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::class_<Share>(module, "Share")
      .def(nb::init<const std::string&, nb::handle>(), nb::arg("arguments"), nb::arg("table").none())
      .def("pack", &Share::pack)
      .def("route", &Share::route)
      .def("receive",
           [](Share& share, const nb::bytes& parcel) { share.work->receive({parcel.c_str(), parcel.size()}); })
      .def(
          "choose_layout",
          [](Share& share, Instant start, Instant end, std::size_t rows) {
            return to_json(share.work->choose_layout({start, end}, rows));
          },
          released)
      .def("build_received", &Share::build_received, released)
      .def(
          "build_input", [](Share& share) { share.work->build_input(); }, released)
      .def("outcome", [](const Share& share) { return to_json(share.work->outcome()); });
}

}  // namespace ovate::python
