#include "calls.h"

#include <nanobind/stl/string.h>

#include <future>
#include <mutex>

#include "base/json.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/version.h"

namespace nb = nanobind;

namespace ovate::python {
namespace {

constexpr std::chrono::milliseconds kPollInterval(50);

/// A message may quote a path that is not UTF-8.
nb::object python_text(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

/// Carries messages from threads that must not wait for the GIL.
class Mailbox {
 public:
  void post(const std::string& message, bool is_warning) {
    const std::scoped_lock lock(mutex_);
    messages_.emplace_back(message, is_warning);
  }

  void deliver() {
    std::unique_lock lock(mutex_);
    const auto messages = std::exchange(messages_, {});
    lock.unlock();
    for (const auto& [message, is_warning] : messages) {
      nb::module_::import_("logging").attr("getLogger")("ovate").attr(is_warning ? "warning"
                                                                                 : "info")(python_text(message));
    }
  }

 private:
  std::mutex mutex_;
  std::vector<std::pair<std::string, bool>> messages_;
};

bool finishes_soon(const std::future<Value>& result) {
  const nb::gil_scoped_release released;
  return result.wait_for(kPollInterval) == std::future_status::ready;
}

void raise_in_python(const char* class_name, const Error& error) {
  PyErr_SetObject(nb::module_::import_("ovate.errors").attr(class_name).ptr(), python_text(error.what()).ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const BadRequest& error) {
    raise_in_python("BadRequest", error);
  } catch (const Cancelled& error) {
    raise_in_python("Cancelled", error);
  } catch (const Error& error) {
    raise_in_python("Error", error);
  }
}

StoreOptions store_options(const JsonReader& store) {
  const auto get = [&](std::string_view key) { return store[key].string_or(""); };
  return {.endpoint = get("endpoint"),
          .s3 = {get("key_id"), get("secret"), get("session_token"), get("region")},
          .azure = {get("key_id"), get("secret")}};
}

}  // namespace

WorkspaceOptions workspace_options(const JsonReader& arguments) {
  const JsonReader given = arguments["options"];
  WorkspaceOptions options{.cluster = given["cluster"].string_or(""),
                           .broker = given["broker"].string_or(""),
                           .deep_storage = given["deep_storage"].string_or(""),
                           .store = store_options(given["store"]),
                           .wait_until_served = given["wait"].bool_or(true),
                           .allow_newer_druid = given["allow_newer_druid"].bool_or(false)};
  options.home = given["home"].string_or(options.home);
  options.http_timeout_seconds = given["http_timeout_sec"].double_or(options.http_timeout_seconds);
  if (const JsonReader login = given["credentials"])
    options.credentials = {login["user"].as_string(), login["password"].as_string()};
  if (given["threads"]) options.resources.threads = std::min(given["threads"].as_long(), kMaxThreads);
  if (given["memory"]) options.resources.memory_bytes = parse_byte_size("memory", given["memory"].as_string());
  if (given["temp_dir"]) options.resources.temp_dir = given["temp_dir"].as_string();
  return options;
}

std::string call(const std::string& arguments, nb::handle stop, const Work& work) {
  const Value document = parse_json(arguments);
  const JsonReader reader(document);
  const WorkspaceOptions options = workspace_options(reader);
  Mailbox mailbox;
  Job job(options.resources);
  job.on_message = [&](const std::string& message, bool is_warning) { mailbox.post(message, is_warning); };
  std::future<Value> result = std::async(std::launch::async, [&] {
    Value answer;
    with_threads(job.resources.threads, [&] { answer = work(reader, options, job); });
    return answer;
  });

  std::exception_ptr interruption;
  for (bool is_done = false; !is_done;) {
    is_done = finishes_soon(result);
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!stop.is_none() && nb::cast<bool>(stop.attr("is_set")())) job.cancel("stopped");
      mailbox.deliver();
    } catch (...) {
      job.cancel("interrupted");
      if (!interruption) interruption = std::current_exception();
    }
  }
  if (interruption) std::rethrow_exception(interruption);
  return to_json(result.get());
}

ArrowArrayStream* stream_in(nb::handle capsule) {
  void* stream = PyCapsule_GetPointer(capsule.ptr(), "arrow_array_stream");
  if (stream == nullptr) throw nb::python_error();
  return static_cast<ArrowArrayStream*>(stream);
}

}  // namespace ovate::python

NB_MODULE(_native, module) {
  nb::register_exception_translator(ovate::python::translate);
  module.attr("version") = std::string(ovate::version());
  ovate::python::bind_distributed(module);
  ovate::python::bind_loading(module);
  ovate::python::bind_reading(module);
}
