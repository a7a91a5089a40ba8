#include "cli/raw_terminal.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

namespace tidegate::cli {
namespace {

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal handler reads it.
termios settings_before_raw;

void RestoreTerminal() {
  tcsetattr(STDIN_FILENO, TCSANOW, &settings_before_raw);
}

void RestoreTerminalAndDie(int signal) {
  RestoreTerminal();
  std::ignore = raise(signal);
}

void RestoreTerminalOnFatalSignals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGSEGV, SIGBUS, SIGALRM,
                           SIGUSR1, SIGUSR2, SIGXCPU}) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = RestoreTerminalAndDie;
    action.sa_flags = SA_RESETHAND;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace

bool IsInteractive() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) return false;
  // A background job that changed the terminal's settings would be stopped.
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return foreground < 0 || foreground == getpgrp();
}

RawTerminal::~RawTerminal() {
  if (is_raw_) RestoreTerminal();
}

TerminalSize RawTerminal::Poll() {
  if (!is_raw_ && tcgetattr(STDIN_FILENO, &settings_before_raw) == 0) {
    RestoreTerminalOnFatalSignals();
    termios raw = settings_before_raw;
    cfmakeraw(&raw);
    is_raw_ = tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
  }
  winsize size{};
  if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0) return {24, 80};
  return {size.ws_row, size.ws_col};
}

}  // namespace tidegate::cli
