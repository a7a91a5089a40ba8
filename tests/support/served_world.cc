#include "support/served_world.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <stdexcept>

#include "core/text.h"

namespace tidegate::test {

Reply Served::Parsed() const {
  Result<JsonDocument> json = JsonDocument::Parse(body);
  if (!json) throw std::runtime_error(fmt::format("status {}, not JSON: {}", status, body));
  return {status, body, *std::move(json)};
}

void ServedWorld::Start(std::vector<std::string> options) {
  options.insert(options.begin(), {"serve", "--listen", "127.0.0.1:0"});
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipe");
  const UniqueFd output(ends[0]);
  {
    const UniqueFd its_output(ends[1]);
    const UniqueFd nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
    const UniqueFd logs(
        open(scratch("serve.log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    server_.emplace(*ChildProcess::Start(CommandFor(std::move(options)),
                                         {nothing.get(), its_output.get(), logs.get()}));
  }
  std::string line;
  for (char c = 0; read(output.get(), &c, 1) == 1 && c != '\n';) line += c;
  if (!line.starts_with("Listening on ")) throw std::runtime_error("no server: " + Logs());
  url_ = Words(line).back();
}

int ServedWorld::Stop(int signal) {
  kill(server_.value().pid(), signal);
  const int status = server_.value().Wait();
  server_.reset();
  return status;
}

std::string ServedWorld::Logs() const {
  return *ReadFile(scratch("serve.log"), 1 << 30);
}

std::string ServedWorld::Token(const std::string& role) {
  const std::string name = fmt::format("{}-{}", role, ++tokens_made_);
  return Ask({"token", "create", name, "--role", role}).json["token"].Text();
}

UniqueFd ServedWorld::Connect() const {
  UniqueFd connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      .sin_family = AF_INET,
      .sin_port = htons(static_cast<std::uint16_t>(std::stoi(url_.substr(url_.rfind(':') + 1)))),
      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw std::runtime_error("cannot connect to " + url_);
  return connection;
}

Served ServedWorld::Send(const Call& call) const {
  std::map<std::string, std::string> headers = call.headers;
  headers.emplace("Host", Cut(url_, "//").second);
  headers.emplace("Connection", "close");
  headers.emplace("Content-Length", std::to_string(call.body.size()));
  if (!call.body.empty()) headers.emplace("Content-Type", "application/json");
  if (!call.token.empty()) headers.emplace("Authorization", "Bearer " + call.token);
  std::string text = fmt::format("{} {} HTTP/1.1\r\n", call.method, call.path);
  for (const auto& [name, value] : headers) text += fmt::format("{}: {}\r\n", name, value);
  text += "\r\n" + call.body;

  const UniqueFd connection = Connect();
  // The server may answer and hang up before it has read all, so neither step has to succeed.
  send(connection.get(), text.data(), text.size(), MSG_NOSIGNAL);
  std::string answer;
  std::ignore = ReadToEnd(connection.get(), [&](std::string_view piece) -> Status {
    answer += piece;
    return Ok{};
  });
  if (!answer.starts_with("HTTP/1.1 ")) throw std::runtime_error("no answer: " + Logs());
  const auto [head, body] = Cut(answer, "\r\n\r\n");
  Served served{.status = std::stoi(answer.substr(9, 3)), .body = std::string(body)};
  for (const std::string_view line : Split(Cut(head, "\r\n").second, "\r\n"))
    served.headers[ToLower(Cut(line, ":").first)] = Trim(Cut(line, ":").second);
  return served;
}

Served ServedWorld::Get(const std::string& path, const std::string& token) const {
  return Send({.path = path, .token = token});
}

Reply ServedWorld::Post(const std::string& path, const std::string& body,
                        const std::string& token) const {
  return Send({"POST", path, token, body}).Parsed();
}

}  // namespace tidegate::test
