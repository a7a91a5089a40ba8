#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <csignal>
#include <tuple>

int main(int argc, char** argv) {
  // As tidegate's own main does.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  return Catch::Session().run(argc, argv);
}
