#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <sys/stat.h>

#include <csignal>
#include <cstdlib>
#include <tuple>

#include "support/ecosystems.h"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a crash fails the test
  // As tidegate's own main does.
  tidegate::RegisterEcosystems();
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  // Trees that npm and fsck.erofs write are compared by mode.
  umask(022);
  // No test may reach OSV, though some open a Context in this process.
  setenv("TIDEGATE_PUBLIC_FEEDS", "off", 1);  // NOLINT(concurrency-mt-unsafe): no thread yet
  return Catch::Session().run(argc, argv);
}
