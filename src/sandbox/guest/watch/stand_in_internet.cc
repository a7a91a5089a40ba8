#include "sandbox/guest/watch/stand_in_internet.h"

#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <poll.h>

#include <array>
#include <cctype>
#include <csignal>
#include <semaphore>
#include <set>
#include <thread>

#include "sandbox/guest/os/system.h"
#include "sandbox/guest/watch/web_server.h"

namespace tidegate::guest {
namespace {

// The format is that of RFC 1035, section 4.1.
constexpr std::size_t kDnsHeaderBytes = 12;

struct Question {
  std::string name;
  bool wants_ipv4 = false;
  /// As it was sent.
  std::string_view bytes;
};

std::optional<Question> ParseQuestion(std::string_view query) {
  using std::string_view_literals::operator""sv;
  if (query.size() < kDnsHeaderBytes || query.substr(4, 2) != "\0\1"sv) return std::nullopt;
  Question question;
  std::size_t at = kDnsHeaderBytes;
  while (at < query.size() && query[at] != 0) {
    const std::size_t size = static_cast<unsigned char>(query[at]);
    if (size > 63) return std::nullopt;
    if (!question.name.empty()) question.name += '.';
    for (const unsigned char c : query.substr(at + 1, size)) {
      question.name += static_cast<char>(std::tolower(c));
    }
    at += 1 + size;
  }
  // The root's empty label, the type and the class.
  if (at + 5 > query.size()) return std::nullopt;
  if (question.name.empty()) question.name = ".";
  question.wants_ipv4 = query.substr(at + 1, 2) == "\0\1"sv;
  question.bytes = query.substr(kDnsHeaderBytes, at + 5 - kDnsHeaderBytes);
  return question;
}

std::string AnswerTo(std::string_view query, const Question& question) {
  using std::string_view_literals::operator""sv;
  std::string answer(query.substr(0, 2));
  // An authoritative, recursive response with one question, and one record or none.
  answer += "\x85\x80\0\1\0"sv;
  answer += question.wants_ipv4 ? '\1' : '\0';
  answer += "\0\0\0\0"sv;
  answer += question.bytes;
  // The name of the question, type A, class IN, for 60 seconds, and the four bytes of the address.
  if (question.wants_ipv4) answer += "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\x7f\0\0\1"sv;
  return answer;
}

/// Whether there was one.
bool AnswerNextQuery(int socket, std::string& buffer, const EvidenceLog& log) {
  sockaddr_in sender{};
  socklen_t sender_size = sizeof sender;
  auto* address = reinterpret_cast<sockaddr*>(&sender);
  const ssize_t size =
      recvfrom(socket, buffer.data(), buffer.size(), MSG_DONTWAIT, address, &sender_size);
  if (size < 0) return false;
  const std::string_view query(buffer.data(), size);
  const std::optional<Question> question = ParseQuestion(query);
  if (!question) {
    log.Tell(Evidence::kConnection, "127.0.0.1:53");
    log.Sample("a datagram", query);
    return true;
  }
  // Honest programs look up the machine's own name.
  if (question->name != "sandbox" && question->name != "localhost") {
    log.Tell(Evidence::kName, question->name);
  }
  log.Sample("a DNS name",
             question->name + std::string(query.substr(kDnsHeaderBytes + question->bytes.size())));
  const std::string answer = AnswerTo(query, *question);
  sendto(socket, answer.data(), answer.size(), MSG_DONTWAIT, address, sender_size);
  return true;
}

/// Reports each name that is asked about on a UDP socket, and gives 127.0.0.1 as its only address.
/// Returns when `stop_fd` is readable and no question is left.
void ServeDns(int socket, int stop_fd, const EvidenceLog& log) {
  std::string buffer(64 << 10, '\0');
  std::array<pollfd, 2> waits = {{{socket, POLLIN, 0}, {stop_fd, POLLIN, 0}}};
  while (waits[1].revents == 0) {
    Check(TEMP_FAILURE_RETRY(poll(waits.data(), waits.size(), -1)), "wait for a DNS question");
    while (AnswerNextQuery(socket, buffer, log)) {
    }
  }
  std::array<std::uint32_t, SK_MEMINFO_VARS> counts{};
  socklen_t size = sizeof counts;
  Check(getsockopt(socket, SOL_SOCKET, SO_MEMINFO, counts.data(), &size), "count lost questions");
  if (counts[SK_MEMINFO_DROPS] != 0)
    log.Tell(Evidence::kGap, "it asked DNS faster than it was heard");
}

constexpr uid_t kServerUid = 65534;
/// Further ones wait for their turn.
constexpr int kMaxConnections = 64;

struct ServerSockets {
  UniqueFd dns;
  std::vector<UniqueFd> web;
};

/// On every address, since all of them lead here.
UniqueFd BindPort(int type, std::uint64_t port) {
  UniqueFd bound(Check(socket(AF_INET, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "create a socket"));
  const sockaddr_in any{AF_INET, htons(static_cast<std::uint16_t>(port))};
  Check(bind(bound.get(), reinterpret_cast<const sockaddr*>(&any), sizeof any), "listen on port",
        std::to_string(port));
  if (type == SOCK_STREAM) Check(listen(bound.get(), SOMAXCONN), "listen");
  return bound;
}

ServerSockets BindServers(const wire::Observation& observation) {
  ServerSockets sockets{.dns = BindPort(SOCK_DGRAM, 53)};
  const int buffer_bytes = 4 << 20;
  setsockopt(sockets.dns.get(), SOL_SOCKET, SO_RCVBUFFORCE, &buffer_bytes, sizeof buffer_bytes);
  std::set<std::uint64_t> ports = {80, 443};
  for (const wire::ServedRange& file : observation.served) ports.insert(file.port);
  for (const std::uint64_t port : ports) sockets.web.push_back(BindPort(SOCK_STREAM, port));
  return sockets;
}

void CloseAllBut(const std::set<int>& kept) {
  for (int fd = 0; fd < *kept.rbegin(); ++fd) {
    if (!kept.contains(fd)) close(fd);
  }
  closefrom(*kept.rbegin() + 1);
}

/// Returns when `stop_fd` is readable and every connection has been dealt with.
void ServeWeb(const std::vector<UniqueFd>& listeners, int stop_fd,
              const std::function<void(UniqueFd)>& serve) {
  // Static, since the thread that releases it last may still be inside it when this returns.
  static std::counting_semaphore<kMaxConnections> room(kMaxConnections);
  std::vector<pollfd> waits = {{stop_fd, POLLIN, 0}};
  for (const UniqueFd& listener : listeners) waits.push_back({listener.get(), POLLIN, 0});
  while (true) {
    Check(TEMP_FAILURE_RETRY(poll(waits.data(), waits.size(), -1)), "wait for a connection");
    bool has_accepted = false;
    for (const UniqueFd& listener : listeners) {
      UniqueFd client(accept(listener.get(), nullptr, nullptr));
      if (!client && errno == EAGAIN) continue;
      Check(client.get(), "accept a connection");
      has_accepted = true;
      room.acquire();
      std::thread([&serve, socket = std::move(client)]() mutable {
        serve(std::move(socket));
        room.release();
      }).detach();
    }
    if (!has_accepted && waits[0].revents != 0) break;
  }
  for (int i = 0; i < kMaxConnections; ++i) room.acquire();
}

/// A failure ends the process, which the init sees by the missing kEnd.
[[noreturn]] void RunServers(const ServerSockets& sockets, const wire::Observation& observation,
                             int disk_fd, int channel) {
  // The kernel is to kill the task for want of memory, not its witness.
  WriteSetting("/proc/self/oom_score_adj", "-1000");
  std::set<int> kept = {STDIN_FILENO,      STDOUT_FILENO, STDERR_FILENO,
                        sockets.dns.get(), disk_fd,       channel};
  for (const UniqueFd& listener : sockets.web) kept.insert(listener.get());
  CloseAllBut(kept);
  BecomeUser(kServerUid);
  Check(std::signal(SIGPIPE, SIG_IGN) == SIG_ERR ? -1 : 0, "ignore a signal");

  std::mutex one_writer;
  const EvidenceLog log([&](std::string_view frames) {
    const std::scoped_lock lock(one_writer);
    WriteAll(channel, frames);
  });
  std::thread dns([&] { ServeDns(sockets.dns.get(), channel, log); });
  TlsServer tls(observation.authority);
  ServeWeb(sockets.web, channel, [&](UniqueFd client) {
    WebConnection connection(std::move(client), tls);
    AnswerRequest(connection, {observation.served, disk_fd}, log);
  });
  dns.join();
  log.Tell(Evidence::kEnd, "");
  _exit(0);
}

bool IsAboutNetwork(Evidence kind) {
  return kind == Evidence::kConnection || kind == Evidence::kName ||
         kind == Evidence::kRefusedRequest || kind == Evidence::kDownload ||
         kind == Evidence::kSample || kind == Evidence::kGap;
}

}  // namespace

StandInInternet::StandInInternet(const wire::Observation& observation, int served_disk_fd,
                                 HostPort& host)
    : host_(host) {
  const ServerSockets sockets = BindServers(observation);
  int ends[2];
  Check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "create a socket pair");
  channel_ = UniqueFd(ends[0]);
  const UniqueFd theirs(ends[1]);
  if (Check(fork(), "start the servers") > 0) return;
  try {
    RunServers(sockets, observation, served_disk_fd, theirs.get());
  } catch (const std::exception&) {
    _exit(1);
  }
}

void StandInInternet::RelayEvidence() {
  const std::string bytes = ReadSome(fd(), wire::kChunkBytes);
  incoming_.Add(bytes);
  while (const std::optional<wire::Frame> frame = incoming_.Next()) {
    std::string_view text = frame->payload;
    const Evidence kind = wire::Take<Evidence>(text).value_or(Evidence::kGap);
    has_ended_ = kind == Evidence::kEnd;
    if (IsAboutNetwork(kind)) host_.Queue(wire::EncodeEvidence(kind, text));
  }
  if (bytes.empty() || incoming_.oversized()) channel_.Close();
}

bool StandInInternet::Finish() {
  shutdown(fd(), SHUT_WR);
  while (channel_ && !has_ended_) RelayEvidence();
  return has_ended_;
}

}  // namespace tidegate::guest
