#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "server/http.h"

namespace ovate {

struct ListenOptions {
  std::string address = "127.0.0.1";
  /// 0 takes a free one.
  int port = 8888;
  /// PEM files. Both, or neither.
  std::string tls_certificate;
  std::string tls_key;
  std::size_t max_body_bytes = std::size_t{64} << 20;
};

/// Speaks HTTP, on a thread for each connection, from its construction to its destruction.
class HttpListener {
 public:
  /// Sees a request before its body is read, and may answer it.
  using Gate = std::function<std::optional<Response>(const Request&)>;

  /// Throws Error if the port is taken.
  HttpListener(const ListenOptions& options, Gate gate, Handler handler);
  /// Gives the replies that are under way a moment, cuts their connections, and waits for their handlers.
  ~HttpListener();

  int port() const;
  /// Takes no more requests.
  void stop();
  /// Whether it was stopped, and has sent its last reply.
  bool has_ended() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ovate
