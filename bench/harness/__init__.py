"""Times tidegate beside other tools, against a registry on loopback."""
