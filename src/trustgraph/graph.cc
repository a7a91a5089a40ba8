namespace tidegate::trust {}
