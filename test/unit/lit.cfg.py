"""Runs every GoogleTest program in build/unit, with the parameters and the environment of the other tests."""

from pathlib import Path

import lit.formats

lit_config.load_config(config, str(Path(__file__).resolve().parent.parent / "lit.cfg.py"))

programs = Path(config.test_exec_root).parent / "unit"
config.name = "krn-unit"
config.test_format = lit.formats.GoogleTest(".", "-test")
config.suffixes = []
config.test_source_root = config.test_exec_root = str(programs)
