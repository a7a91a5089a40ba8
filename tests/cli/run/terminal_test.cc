#include <fcntl.h>
#include <pty.h>

#include <csignal>

#include "cli/run/sandbox_world.h"

namespace tidegate::test {
namespace {

/// The test's side of a terminal at which tidegate runs.
class Desk {
 public:
  Desk() {
    int master = -1;
    int slave = -1;
    const winsize size{.ws_row = 30, .ws_col = 100};
    REQUIRE(openpty(&master, &slave, nullptr, nullptr, &size) == 0);
    master_ = UniqueFd(master);
    slave_ = UniqueFd(slave);
    fcntl(master, F_SETFL, O_NONBLOCK);
  }

  ChildProcess Start(const Command& command) const {
    return Must(ChildProcess::Start(command, {slave_.get(), slave_.get(), slave_.get()}));
  }
  void Type(std::string_view keys) const { Must(WriteAll(master_.get(), keys)); }
  void Resize(winsize size) const { ioctl(master_.get(), TIOCSWINSZ, &size); }
  bool IsRaw() const {
    termios settings{};
    tcgetattr(slave_.get(), &settings);
    return (settings.c_lflag & ICANON) == 0;
  }
  void Await(std::string_view text) {
    const bool shown = Eventually([&] {
      // It ends with an error once nothing is waiting.
      std::ignore = ReadToEnd(master_.get(), [&](std::string_view piece) {
        screen_ += piece;
        return Ok{};
      });
      return Contains(screen_, text);
    });
    INFO(screen_);
    REQUIRE(shown);
  }

 private:
  UniqueFd master_;
  UniqueFd slave_;
  std::string screen_;
};

TEST_EACH_ISOLATION(RunLendsItsTerminalAndGivesItBack) {
  Desk desk;
  ChildProcess tidegate = desk.Start(world.CommandFor(world.ShellArguments({"empty"}, R"sh(
    trap 'exit 7' INT
    until [[ $(stty size) == '30 100' ]]; do sleep 0.1; done; echo ready; read -r word; echo "[$word]"
    until [[ $(stty size) == '40 120' ]]; do sleep 0.1; done; echo resized
    while :; do sleep 0.1; done)sh")));
  desk.Await("ready");
  CHECK(desk.IsRaw());
  desk.Type("hello\r");
  desk.Await("[hello]\r\n");
  desk.Resize({.ws_row = 40, .ws_col = 120});
  desk.Await("resized");
  desk.Type("\x03");
  CHECK(tidegate.WaitFor(120'000) == 7);
  CHECK_FALSE(desk.IsRaw());

  ChildProcess killed = desk.Start(world.CommandFor(world.ShellArguments({"empty"}, "sleep 1000")));
  REQUIRE(Eventually([&] { return desk.IsRaw(); }));
  kill(killed.pid(), SIGTERM);
  CHECK(killed.Wait() == 128 + SIGTERM);
  CHECK_FALSE(desk.IsRaw());
}

}  // namespace
}  // namespace tidegate::test
