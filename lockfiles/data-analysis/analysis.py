"""Reads a table of made-up tide heights, and draws it."""

from pathlib import Path

import pandas as pd  # type: ignore[import-untyped]

tides = pd.read_csv("tides.csv", index_col="hour")
tides.plot(title="Tide").figure.savefig("tides.png")
print(f"High water is at {tides['height_m'].idxmax()}:00.")
print(f"tides.png has {Path('tides.png').stat().st_size} bytes.")
