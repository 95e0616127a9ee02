#include <semaphore.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>

#include "base/json.h"
#include "base/strings.h"
#include "cli/command.h"
#include "cli/task_runner.h"
#include "cli/terminal.h"
#include "input/source_files.h"
#include "server/cluster_proxy.h"
#include "server/server.h"
#include "storage/stores.h"

namespace ovate {

namespace {

namespace fs = std::filesystem;

/// Counts SIGTERM and Ctrl-C, from its construction on.
class StopSignals {
 public:
  StopSignals() {
    sem_init(&received(), 0, 0);
    for (const int signal : {SIGTERM, SIGINT}) std::signal(signal, [](int) { sem_post(&received()); });
    std::signal(SIGPIPE, SIG_IGN);
  }

  /// Whether one came within this time.
  static bool wait(std::int64_t millis) {
    const Instant end = now() + millis;
    const timespec deadline{.tv_sec = end / 1000, .tv_nsec = end % 1000 * 1'000'000};
    while (sem_timedwait(&received(), &deadline) != 0) {
      if (errno != EINTR) return false;
    }
    return true;
  }

 private:
  static sem_t& received() {
    static sem_t semaphore;
    return semaphore;
  }
};

std::vector<std::string> readable_folders(const Invocation& call) {
  std::vector<std::string> folders =
      call.has("--allow-read") ? call.strings("--allow-read") : std::vector<std::string>{"."};
  const std::vector<std::string> secret_files{call.string("--tls-key").value_or(""),
                                              from_environment({"OVATE_SERVER_PASSWORD_FILE"}),
                                              from_environment({"OVATE_PASSWORD_FILE"})};
  for (std::string& folder : folders) {
    if (!fs::is_directory(folder)) refuse("--allow-read: {} is not a folder", folder);
    folder = fs::canonical(folder);
    for (const std::string& file : secret_files) {
      if (file.empty() ||
          !fs::weakly_canonical(fs::absolute(file)).string().starts_with((fs::path(folder) / "").string()))
        continue;
      refuse("any task could read the secret in {}; move it out of {}, or narrow --allow-read", file, folder);
    }
  }
  return folders;
}

ListenOptions listen_options(const Invocation& call) {
  ListenOptions listen{.tls_certificate = call.string("--tls-cert").value_or(""),
                       .tls_key = call.string("--tls-key").value_or("")};
  if (listen.tls_certificate.empty() != listen.tls_key.empty()) refuse("--tls-cert and --tls-key go together");
  listen.address = call.string("--bind").value_or(listen.address);
  const std::int64_t port = call.number("--port").value_or(listen.port);
  if (port > 65'535) refuse("--port must be at most 65535");
  listen.port = static_cast<int>(port);
  if (const auto bytes = call.size("--max-body")) listen.max_body_bytes = static_cast<std::size_t>(*bytes);
  return listen;
}

ServerOptions server_options(const Invocation& call, const Resources& resources) {
  constexpr std::size_t kMemoryPerSlot = std::size_t{512} << 20;
  ServerOptions options{.listen = listen_options(call),
                        .access = {Credentials::from_environment("OVATE_SERVER"), call.strings("--server-name")}};
  options.tasks = chosen_task_options(call);
  options.tasks.policy = std::make_shared<SourcePolicy>(readable_folders(call), call.strings("--allow-host"),
                                                        call.has("--lend-credentials"));
  options.task_slots = std::clamp<std::size_t>(resources.memory_bytes / kMemoryPerSlot, 1, 4);
  if (const auto slots = call.number("--task-slots", 1)) options.task_slots = static_cast<std::size_t>(*slots);
  if (const auto period = call.string("--keep-tasks")) options.keep_tasks = Period::parse(*period);
  if (options.keep_tasks.add_to(0) <= 0) refuse("--keep-tasks must be a positive period");
  return options;
}

int serve(const Invocation& call) {
  constexpr std::int64_t kSweepMillis = 600'000;
  Workspace workspace(call.workspace_options());
  ServerOptions options = server_options(call, workspace.options().resources);
  if (call.has("--only") && !workspace.has_cluster()) refuse("--only needs --cluster");
  if (workspace.has_cluster()) put_in_front_of_cluster(options, workspace, call.strings("--only"));
  const std::int64_t sweep_millis = std::clamp<std::int64_t>(options.keep_tasks.add_to(0), 1000, kSweepMillis);
  const std::int64_t drain_seconds = call.number("--drain-seconds").value_or(60);

  const StopSignals signals;
  Server server(workspace, std::move(options));
  print(call.wants_json() ? to_json(Value::object({{"url", server.url()}})) + "\n"
                          : text("ovate serves Druid's API and its console at {}\n", server.url()));
  std::fflush(stdout);
  server.tidy_up();
  while (!StopSignals::wait(sweep_millis)) server.tidy_up();
  const Instant stopped = now();
  server.drain([&] { return (now() - stopped) / 1000 < drain_seconds && !StopSignals::wait(20); });
  return 0;
}

}  // namespace

Command serve_command() {
  Command command{
      .options =
          {
              {"--port", "PORT", "The port to listen on; 0 takes a free one (default 8888)", Option::Optional,
               "OVATE_PORT"},
              {"--bind", "ADDRESS",
               "The address to listen on; any but loopback needs OVATE_SERVER_USER and OVATE_SERVER_PASSWORD (default "
               "127.0.0.1)",
               Option::Optional, "OVATE_BIND"},
              {"--server-name", "NAME", "A host name by which clients reach the server", Option::Repeated},
              {"--tls-cert", "FILE", "Serve HTTPS with this PEM certificate", Option::Optional, "OVATE_TLS_CERT"},
              {"--tls-key", "FILE", "The certificate's PEM key", Option::Optional, "OVATE_TLS_KEY"},
              {"--allow-read", "DIR", "A folder that tasks may read (default: the working directory)",
               Option::Repeated},
              {"--allow-host", "HOST", "A host that tasks may fetch from: HOST, HOST:PORT or *.DOMAIN",
               Option::Repeated},
              {"--lend-credentials", "", "Let tasks use this process's cloud credentials and environment variables"},
              {"--only", "DATASOURCE", "With --cluster, load only these, and pass other tasks on", Option::Repeated},
              {"--task-slots", "N", "How many tasks run at once, sharing --memory (default: up to 4)", Option::Optional,
               "OVATE_TASK_SLOTS"},
              {"--keep-tasks", "PERIOD", "How long the records of tasks are kept (default P30D)", Option::Optional,
               "OVATE_KEEP_TASKS"},
              {"--drain-seconds", "N", "How long tasks may go on after SIGTERM (default 60)", Option::Optional,
               "OVATE_DRAIN_SECONDS"},
              {"--max-body", "SIZE", "The largest request that is read (default 64MiB)", Option::Optional,
               "OVATE_MAX_BODY"},
          },
      .examples = {"ovate serve", "ovate serve --port 8081 --allow-read /data --allow-host files.example.com"},
      .run = serve};
  for (Option& option : task_options()) {
    if (option.names == "--max-parse-exceptions" || option.names == "--no-rejects")
      command.options.push_back(std::move(option));
  }
  return command;
}

}  // namespace ovate
