#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <string>

#include "base/json_reader.h"
#include "task/task_options.h"
#include "task/workspace.h"

struct ArrowArrayStream;

/// Python passes each call's arguments as one JSON object, and gets JSON back. ovate/_native.pyi has the signatures.

namespace ovate::python {

using Work = std::function<Value(const JsonReader& arguments, const WorkspaceOptions& options, Job& job)>;

/// Runs `work` on a thread of its own, with the GIL released. The calling thread passes the job's messages to Python's
/// logging, and cancels the job when a signal handler raises or when `stop`, a threading.Event or None, is set. What a
/// handler raised is thrown once the work has cleaned up.
std::string call(const std::string& arguments, nanobind::handle stop, const Work& work);

/// From the member "options".
WorkspaceOptions workspace_options(const JsonReader& arguments);

/// The stream in a capsule of Arrow's PyCapsule interface, which owns it until it is moved out.
ArrowArrayStream* stream_in(nanobind::handle capsule);

TaskOptions task_options(const JsonReader& arguments);
/// Returns {report, error}, with the section "ovate" of the task's report.
Value run_task(const WorkspaceOptions& where, Value spec, TaskOptions options, Job& job);

void bind_distributed(nanobind::module_& module);
void bind_loading(nanobind::module_& module);
void bind_reading(nanobind::module_& module);

}  // namespace ovate::python
