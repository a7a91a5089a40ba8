#include "gate/names/built_in_lists.h"

#include "core/embedded.h"

namespace tidegate {

std::string_view PopularNpmList() {
  return EMBEDDED_FILE(popular_npm);
}

std::string_view PopularPypiList() {
  return EMBEDDED_FILE(popular_pypi);
}

std::string_view KnownTypoList() {
  return EMBEDDED_FILE(known_typos);
}

std::string_view HallucinatedList() {
  return EMBEDDED_FILE(hallucinated_names);
}

std::string_view PythonImportList() {
  return EMBEDDED_FILE(python_imports);
}

std::string_view PythonStdlibList() {
  return EMBEDDED_FILE(python_stdlib);
}

}  // namespace tidegate
