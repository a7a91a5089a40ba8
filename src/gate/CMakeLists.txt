tidegate_library()
tidegate_embed(tidegate_gate default_policy ${PROJECT_SOURCE_DIR}/allowlists/policy.toml)
tidegate_embed(tidegate_gate malware_list ${PROJECT_SOURCE_DIR}/allowlists/malware.tsv)
