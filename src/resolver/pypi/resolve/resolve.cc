#include "resolver/pypi/resolve/resolve.h"

#include "resolver/pypi/resolve/search.h"

namespace tidegate::pypi {

Result<Solution> Resolve(const Problem& problem, ReleaseSource& source) {
  return resolving::Search(problem, source).Run();
}

}  // namespace tidegate::pypi
