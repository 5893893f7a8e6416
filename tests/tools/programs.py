"""Runs other people's programs, and skips a test whose program is not installed."""

import shutil
import subprocess
from typing import Any

import pytest

# Debian 12 lacks these, so `./run test` cannot install them.
FROM_CONDA_FORGE = {"helm": "kubernetes-helm", "buf": "buf", "grpcurl": "grpcurl", "docker-compose": "docker-compose"}


def run(program: object, *arguments: object, fails: bool = False, **options: Any) -> str:
    """Gives the standard output, or the standard error of a program that is expected to fail."""
    if program in FROM_CONDA_FORGE and not shutil.which(str(program)):
        pytest.skip(f"{program} is not on the PATH; conda-forge has it as {FROM_CONDA_FORGE[str(program)]}")
    command = [str(word) for word in (program, *arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if bool(result.returncode) != fails:
        raise RuntimeError(f"{' '.join(command)} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stderr if fails else result.stdout
