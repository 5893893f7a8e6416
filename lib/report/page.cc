#include "report/page.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "report/assets.h"

namespace segue {

std::string ContentSecurityPolicy(bool live) {
  return fmt::format(
      "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; connect-src {}; img-src data:; "
      "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
      absl::Base64Escape(std::string(kPageScript.sha256)), absl::Base64Escape(std::string(kPageStyle.sha256)),
      live ? "'self'" : "'none'");
}

std::string RenderPage(std::string_view json) {
  // In JSON a "<" can only be within a string, where its escape means the same and cannot end the element.
  const std::string data = absl::StrReplaceAll(std::string(json), {{"<", "\\u003c"}});
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Segue: customer segments</title>
<link rel="icon" href="data:,">
<style>{}</style>
</head>
<body>
{}<script type="application/json" id="data">{}</script>
<script>{}</script>
</body>
</html>
)",
                     ContentSecurityPolicy(json.empty()), kPageStyle.text, kPageBody, data, kPageScript.text);
}

}  // namespace segue
