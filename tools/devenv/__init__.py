"""What `./dev` needs to set up, isolate and test the project on any Linux machine."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
