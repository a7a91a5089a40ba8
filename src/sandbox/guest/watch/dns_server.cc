#include "sandbox/guest/watch/dns_server.h"

#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <poll.h>

#include <array>
#include <cctype>

#include "sandbox/guest/system.h"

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

}  // namespace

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

}  // namespace tidegate::guest
