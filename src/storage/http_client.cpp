#include "storage/http_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <exception>
#include <mutex>
#include <random>

#include "base/strings.h"
#include "base/version.h"
#include "storage/trusted_authorities.h"
#include "storage/uri.h"

namespace ovate {
namespace {

constexpr std::size_t kMaxErrorBodyBytes = std::size_t{1} << 20;
constexpr int kPollMilliseconds = 50;

/// An easy handle inside a multi handle, which keeps its connections and lets it be polled for cancellation.
struct Connection {
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
};

HttpHeaders received_headers(CURL* easy, unsigned origin) {
  HttpHeaders headers;
  for (curl_header* header = nullptr; (header = curl_easy_nextheader(easy, origin, -1, header)) != nullptr;) {
    headers.emplace_back(header->name, header->value);
  }
  return headers;
}

bool may_pass(CURLcode code) {
  constexpr std::array kCodes{
      CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY, CURLE_COULDNT_CONNECT,      CURLE_PARTIAL_FILE,
      CURLE_OPERATION_TIMEDOUT,   CURLE_SSL_CONNECT_ERROR,     CURLE_GOT_NOTHING,          CURLE_SEND_ERROR,
      CURLE_RECV_ERROR,           CURLE_WEIRD_SERVER_REPLY,    CURLE_BAD_CONTENT_ENCODING, CURLE_HTTP2,
      CURLE_HTTP2_STREAM,         CURLE_SEND_FAIL_REWIND,      CURLE_UNSUPPORTED_PROTOCOL};
  return std::ranges::find(kCodes, code) != kCodes.end();
}

class Exchange {
 public:
  Exchange(Connection& connection, const HttpRequest& request)
      : multi_(connection.multi.get()), easy_(connection.easy.get()), request_(request) {}
  ~Exchange() {
    curl_multi_remove_handle(multi_, easy_);
    curl_easy_reset(easy_);
    curl_slist_free_all(header_lines_);
  }

  HttpResponse run(const Job& job) {
    set_request();
    set_connection();
    curl_multi_add_handle(multi_, easy_);
    const CURLcode code = perform(job);
    if (thrown_) std::rethrow_exception(thrown_);
    if (code != CURLE_OK) throw_failure(code);
    if (response_.status == 0) read_head();
    response_.trailers = received_headers(easy_, CURLH_TRAILER);
    if (const char* url = info<const char*>(CURLINFO_REDIRECT_URL)) response_.redirect_url = url;
    return std::move(response_);
  }

 private:
  template <class T>
  void set(CURLoption option, T value) {
    curl_easy_setopt(easy_, option, value);
  }

  template <class T>
  T info(CURLINFO what) const {
    T value{};
    curl_easy_getinfo(easy_, what, &value);
    return value;
  }

  void add_header(const std::string& name, const std::string& value) {
    constexpr std::string_view kLineBreaks("\r\n\0", 3);
    if (name.empty() || name.find(':') != std::string::npos ||
        (name + value).find_first_of(kLineBreaks) != std::string::npos) {
      refuse("the HTTP header {} has a malformed name or a line break in its value", quoted_excerpt(name));
    }
    header_lines_ = curl_slist_append(header_lines_, text("{}: {}", name, value).c_str());
  }

  void set_request() {
    set(CURLOPT_URL, request_.url.c_str());
    // libcurl refuses to sign such a path.
    if (request_.credentials.s3_region.empty()) set(CURLOPT_PATH_AS_IS, 1L);
    if (request_.method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else {
      set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    }
    if (!request_.body.empty() || request_.method == "POST" || request_.method == "PUT") {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      set(CURLOPT_POSTFIELDS, request_.body.empty() ? "" : request_.body.data());
      // An empty value turns off a header that libcurl would add.
      if (!find_header(request_.headers, "Content-Type")) add_header("Content-Type", "");
      add_header("Expect", "");
    }
    for (const auto& [name, value] : request_.headers) add_header(name, value);
    set(CURLOPT_HTTPHEADER, header_lines_);
    set(CURLOPT_USERAGENT, text("ovate/{}", version()).c_str());
    if (request_.accept_compressed) set(CURLOPT_ACCEPT_ENCODING, "");

    const HttpCredentials& credentials = request_.credentials;
    if (!credentials.user.empty() || credentials.negotiate) {
      set(CURLOPT_USERNAME, credentials.user.c_str());
      set(CURLOPT_PASSWORD, credentials.password.c_str());
      // With CURLAUTH_ONLY, libcurl waits for the server's challenge before it looks for a ticket.
      set(CURLOPT_HTTPAUTH, credentials.user.empty() ? CURLAUTH_NEGOTIATE | CURLAUTH_ONLY : CURLAUTH_BASIC);
    }
    if (!credentials.s3_region.empty()) set(CURLOPT_AWS_SIGV4, text("aws:amz:{}:s3", credentials.s3_region).c_str());
  }

  void set_connection() {
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_BUFFERSIZE, 512L << 10);
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(request_.connect_timeout_seconds * 1000));
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(request_.timeout_seconds * 1000));
    // libcurl silently sends a request again when a reused connection dies before the reply.
    if (!request_.may_repeat && request_.method == "POST") set(CURLOPT_FRESH_CONNECT, 1L);
    const std::string& authorities = request_.ca_file.empty() ? trusted_authorities() : request_.ca_file;
    if (!authorities.empty()) set(CURLOPT_CAINFO, authorities.c_str());
    if (request_.proxy_url) set(CURLOPT_PROXY, request_.proxy_url->c_str());
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_WRITEFUNCTION, &Exchange::receive);
  }

  CURLcode perform(const Job& job) {
    curl_off_t moved_bytes = 0;
    int idle_polls = 0;
    for (int running = 1;;) {
      job.check_cancelled();
      if (curl_multi_perform(multi_, &running) != CURLM_OK) return CURLE_FAILED_INIT;
      if (running == 0) return curl_multi_info_read(multi_, &running)->data.result;
      // Counting empty polls leaves out the time that on_body keeps the reply waiting.
      int events = 0;
      curl_multi_poll(multi_, nullptr, 0, kPollMilliseconds, &events);
      const curl_off_t bytes = info<curl_off_t>(CURLINFO_SIZE_DOWNLOAD_T) + info<curl_off_t>(CURLINFO_SIZE_UPLOAD_T);
      idle_polls = std::exchange(moved_bytes, bytes) == bytes && events == 0 ? idle_polls + 1 : 0;
      if (const double limit = request_.idle_timeout_seconds;
          limit > 0 && idle_polls * kPollMilliseconds > limit * 1000) {
        throw HttpTransportError(describe(text("the server sent nothing for {} seconds", limit)), was_sent());
      }
    }
  }

  static std::size_t receive(char* bytes, std::size_t /*unit*/, std::size_t count, void* self) {
    auto& exchange = *static_cast<Exchange*>(self);
    try {
      exchange.take({bytes, count});
      return count;
    } catch (...) {
      exchange.thrown_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  void take(std::string_view piece) {
    if (response_.status == 0) read_head();
    if (response_.ok() && request_.on_body) {
      request_.on_body(response_, piece);
    } else if (response_.ok() || response_.body.size() < kMaxErrorBodyBytes) {
      response_.body += piece;
    }
  }

  void read_head() {
    response_.status = static_cast<int>(info<long>(CURLINFO_RESPONSE_CODE));
    response_.headers = received_headers(easy_, CURLH_HEADER);
    if (response_.ok() && request_.on_head) request_.on_head(response_);
  }

  bool was_sent() const { return info<long>(CURLINFO_REQUEST_SIZE) > 0; }

  std::string describe(std::string_view cause) const {
    return text("{} {} failed: {}", request_.method, without_secrets(request_.url), cause);
  }

  [[noreturn]] void throw_failure(CURLcode code) const {
    const std::string message = describe(error_[0] != '\0' ? error_.data() : curl_easy_strerror(code));
    if (may_pass(code)) throw HttpTransportError(message, was_sent());
    throw Error(message);
  }

  CURLM* multi_;
  CURL* easy_;
  const HttpRequest& request_;
  curl_slist* header_lines_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> error_{};
  HttpResponse response_;
  std::exception_ptr thrown_;
};

}  // namespace

struct HttpClient::Pool {
  std::mutex mutex;
  std::vector<Connection> idle;

  Connection take() {
    [[maybe_unused]] static const CURLcode initialized = curl_global_init(CURL_GLOBAL_DEFAULT);
    const std::scoped_lock lock(mutex);
    if (idle.empty()) return {};
    Connection connection = std::move(idle.back());
    idle.pop_back();
    return connection;
  }
};

HttpClient::HttpClient() : pool_(std::make_unique<Pool>()) {}
HttpClient::~HttpClient() = default;

HttpResponse HttpClient::send(const HttpRequest& request, const Job& job) const {
  Origin::of(request.url);
  Connection connection = pool_->take();
  HttpResponse response = Exchange(connection, request).run(job);
  const std::scoped_lock lock(pool_->mutex);
  pool_->idle.push_back(std::move(connection));
  return response;
}

std::optional<std::string> find_header(const HttpHeaders& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (equal_ignoring_case(key, name)) return value;
  }
  return std::nullopt;
}

bool is_transient_status(int status) {
  return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

void with_retries(const Job& job, const std::function<void()>& attempt, const RetryPolicy& policy) {
  double delay = policy.first_delay_seconds;
  for (int number = 1;; ++number) {
    try {
      attempt();
      return;
    } catch (const TransientError& error) {
      if (number >= policy.attempts) throw;
      job.log(text("{}; trying again", error.what()));
    }
    std::random_device random;
    job.sleep(std::uniform_real_distribution(delay / 2, delay)(random));
    delay = std::min(2 * delay, policy.max_delay_seconds);
  }
}

}  // namespace ovate
