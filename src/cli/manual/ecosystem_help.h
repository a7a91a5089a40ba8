#pragma once

// All of the command line's help that names an ecosystem. Look through it when adding one.

#include <string_view>

namespace tidegate::cli {

inline constexpr const char* kProgramHelp =
    "Check npm, PyPI and Debian packages, and build them into images that sandboxes mount";
inline constexpr const char* kSpecOrProjectHelp =
    "Such as npm:express@^4, pypi:pandas>=2 or deb:ffmpeg, or one PROJECT; by default this folder";
inline constexpr const char* kSpecHelp = "Such as npm:express@^4, pypi:pandas or deb:ffmpeg";
inline constexpr const char* kExactSpecHelp =
    "Such as npm:express@5.1.0, pypi:requests==2.32.3 or deb:jq";
inline constexpr const char* kPatternHelp =
    "As in a deny list: npm:NAME@RANGE, pypi:NAME>=VERSION or deb:NAME";
inline constexpr const char* kFindingsHelp =
    "An id from `tidegate review`, or like npm:NAME or pypi:NAME@VERSION";
inline constexpr const char* kFindingOfReleaseHelp = "An id or npm:NAME@VERSION";
inline constexpr const char* kReleaseHelp = "Like npm:NAME@VERSION";
inline constexpr const char* kEcosystemChoices = "npm|pypi|deb";
inline constexpr const char* kExtrasHint = "write a package's extras like pypi:pandas[excel]";

/// Which of the options of `add` go with which ecosystem.
inline constexpr const char* kSectionHint =
    "--optional is for npm packages, and --group and --extra are for Python's";
inline constexpr std::string_view kEcosystemWithGroups = "pypi";

inline constexpr std::string_view kManIntroduction = R"(.SH NAME
tidegate \- check npm, PyPI and Debian packages, and build them into pinned images
.SH SYNOPSIS
.B tidegate
.RI [ OPTIONS ]
.I COMMAND
.RI [ ARGUMENTS ]
.SH DESCRIPTION
.B tidegate
stops malicious, mistyped and invented packages before they are fetched, runs install scripts in
disposable microVMs with no network, and writes a content-addressed, read-only image.
.PP
A SPEC is like
.BR npm:express@4 ,
.B pypi:pandas>=2
or
.BR deb:ffmpeg .
A PROJECT is a folder, a manifest or a lockfile.
An IMAGE is a tag, a digest, or a unique prefix of a digest.
Results go to standard output, and progress to standard error.
)";

inline constexpr std::string_view kManExamples = R"(.SH EXAMPLES
.EX
tidegate vet npm:express pypi:pandas
tidegate build . \-\-tag app
tidegate run app \-\-input . \-\- node app.js
.EE
)";

}  // namespace tidegate::cli
