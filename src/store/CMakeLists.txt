tidegate_library(LINK SQLite::SQLite3)
