#pragma once

#include <string>
#include <string_view>

namespace segue {

// The one page behind report.html and the console. It draws `json`, or with none polls the scorer that served it.
std::string RenderPage(std::string_view json = {});

// Admits the page's own script and style, and nothing else. The page carries it too.
std::string ContentSecurityPolicy(bool live);

}  // namespace segue
