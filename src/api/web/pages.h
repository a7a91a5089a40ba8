#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/route.h"

namespace tidegate::api {

/// The web page at "/", and its files. All that it shows, it then asks of /v1 with a token.
void AddPageRoutes(std::vector<Route>& routes);

/// One HTML file that explores a trust graph, given as JSON. It holds all that it needs, and its
/// policy lets it load nothing and run only its own scripts, whatever text the graph holds.
std::string GraphPage(std::string_view graph_json);

}  // namespace tidegate::api
