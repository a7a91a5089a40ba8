tidegate_library()
